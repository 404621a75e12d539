// From the log Bayes factor for a fault to its surprise, by patients whom the model had not seen.
#pragma once

#include "calibration/calibration.hpp"

namespace odx {

class EvidenceCalibration {
 public:
  EvidenceCalibration() = default;
  // Missing scores are passed over, and so are those of rows that are all but certainly wrong.
  EvidenceCalibration(std::vector<double> evidence, const Positions& patients);

  double surprise(double evidence) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.calibration_, self.highest_, self.rows_);
  }

 private:
  Calibration calibration_;
  std::vector<double> highest_;  // the scores that are too few to rank among, ascending
  double rows_ = 0;
};

}  // namespace odx
