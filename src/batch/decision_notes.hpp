// Why a case is declined or doubted, for odx_cbr_classify and the report.
#pragma once

#include <string>
#include <vector>

#include "model/model.hpp"

namespace odx {

class DecisionNotes {
 public:
  // `names` are those to show for the features; empty for their own.
  explicit DecisionNotes(const Model& model, std::vector<std::string> names = {});
  // Names the columns behind a refusal or a doubt, and quotes no cell. It may be empty.
  std::string of(const double* row, const Decision& decision) const;

 private:
  const CaseBase& base_;
  std::vector<std::string> names_;
  std::vector<bool> decides_;
};

}  // namespace odx
