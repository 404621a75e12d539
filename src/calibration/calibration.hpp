// From a score to the chance that an error-free row scores as high.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace odx {

class Calibration {
 public:
  Calibration() = default;
  // From the scores of the training rows, none missing or negative.
  explicit Calibration(std::vector<double> scores);

  // Minus the log of the p-value: continuous, and rising with the score however large that is.
  double surprise(double score) const;
  double p_value(double score) const;
  // The least score whose p-value is at most `alpha`.
  double least_score_within(double alpha) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.scores_, self.surprises_, self.tail_unit_);
    archive.require(!self.scores_.empty() && self.scores_.size() == self.surprises_.size());
  }

 private:
  std::vector<double> scores_;  // rising knots
  std::vector<double> surprises_;
  double tail_unit_ = 1;
};

}  // namespace odx
