// Calibrates one view's scores among rows with about as many missing cells, so that gaps make a row
// neither more nor less likely to be flagged.
#pragma once

#include <vector>

#include "base/matrix.hpp"
#include "calibration/calibration.hpp"

namespace odx {

struct GappedScore {
  size_t gaps = 0;
  double score = missing_real;
};

class ViewCalibration {
 public:
  ViewCalibration() = default;
  // Missing scores are passed over.
  ViewCalibration(std::vector<GappedScore> scores, const ScoreShape& shape);

  double surprise(const GappedScore& row) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.first_gaps_, self.strata_);
    archive.require(self.strata_.size() == self.first_gaps_.size() + 1);
  }

 private:
  std::vector<size_t> first_gaps_;  // of each stratum after the first
  std::vector<Calibration> strata_;
};

}  // namespace odx
