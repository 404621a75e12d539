// An outcome that is a measurement: how it is told from classes, read, and cut into grades.
#pragma once

#include <optional>
#include <vector>

#include "cbr/precedents.hpp"

namespace odx {

// The cases with their grade in place of their outcome. A case base of these learns which cases are
// alike, and when to decline.
struct GradedCases {
  Schema schema;
  Rows rows;
};

class Measurement {
 public:
  // Nothing if the outcome is classes. `declared` is its entry in the option `types`.
  static std::optional<Measurement> infer(const Cases& cases, std::optional<Role> declared,
                                          Context& context);

  // By row; missing where the outcome is, or is no number.
  std::vector<double> read(const Schema& schema, const Rows& rows) const;
  const std::vector<double>& codes() const { return codes_; }
  // These numbers are then read as missing too.
  void leave_out(const std::vector<double>& codes);
  // Some case must have an outcome.
  void grade_again(const Cases& cases);
  Categories grades() const;
  GradedCases graded(const Cases& cases) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.has_decimal_comma_, self.cuts_, self.codes_);
    archive.require(self.cuts_.size() < most_grades &&
                    all_of(self.cuts_, [](double cut) { return std::isfinite(cut); }));
  }

 private:
  static constexpr size_t most_grades = 5;

  void cut_into_grades(std::vector<double> values);

  bool has_decimal_comma_ = false;
  std::vector<double> cuts_;   // rising: the largest value of each grade but the last
  std::vector<double> codes_;  // for missing
};

}  // namespace odx
