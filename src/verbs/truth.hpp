// The options `truth` and `positive` of odx_evaluate: which rows really are outliers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace odx {

struct Truth {
  std::vector<std::string> given;  // a column's name, or one label a row
  std::optional<std::vector<std::string>> positive;

  static std::optional<Truth> read(Options& options);
  // 1, 0 or missing_code for each row of `table`, or for each training row.
  Array<int32_t> flags(const Model& model, const Table* table) const;
};

}  // namespace odx
