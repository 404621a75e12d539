// From a Bayes factor to its surprise, apart for each length of history. A longer history makes
// errors plainer, so that one calibration would not keep its rate at both the first visit and the
// fiftieth.
#pragma once

#include <vector>

#include "calibration/evidence.hpp"

namespace odx {

// Of a result, or of a row, of a patient whom the model had not learned from.
struct HeldOutScore {
  double ratio;
  uint32_t depth;
  uint32_t patient;
  uint32_t row;  // Line::row
  uint32_t test;
};

class DepthCalibration {
 public:
  DepthCalibration() = default;
  // Each patient's scores are together.
  explicit DepthCalibration(const std::vector<HeldOutScore>& scores);

  // Minus the log of the p-value; missing if `ratio` is.
  double surprise(double ratio, uint32_t depth) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.classes_);
    archive.require(self.classes_.empty() || self.classes_.size() == class_count);
  }

 private:
  static constexpr size_t class_count = 4;
  std::vector<EvidenceCalibration> classes_;  // none if there were next to no scores
};

// Numbers the patients of `scores` from 0, as a calibration takes them.
Positions patients_of(const std::vector<HeldOutScore>& scores);

}  // namespace odx
