// The model of patients over time. It gives each result a predictive distribution from its test,
// the patient's other values and the visit's other results. See docs/dev/history-model.md.
#pragma once

#include <vector>

#include "base/context.hpp"
#include "detectors/history/depth_calibration.hpp"
#include "detectors/history/test_model.hpp"

namespace odx {

class HistoryModel {
 public:
  // `held_out` gets the scores that it calibrates on.
  static HistoryModel fit(const PatientRecords& records, History history, const Context& context,
                          std::vector<HeldOutScore>& held_out);

  History history() const { return history_; }
  const std::vector<TestModel>& tests() const { return tests_; }
  // Minus the log of the p-value of a result with this ratio and depth, as PatientJudge gives them.
  double surprise(double ratio, uint32_t depth) const { return results_.surprise(ratio, depth); }
  // Missing if the mismatch is.
  double p_same_patient(double mismatch) const;
  bool suits(size_t tests, size_t covariates) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.history_, self.tests_, self.results_, self.identity_);
    archive.require(self.history_ <= History::none);
  }

 private:
  History history_ = History::all;
  std::vector<TestModel> tests_;
  DepthCalibration results_;
  std::optional<EvidenceCalibration> identity_;
};

}  // namespace odx
