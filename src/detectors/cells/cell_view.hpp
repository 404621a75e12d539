// The cell model, with the fold of each training row: a patient whom it learned from is judged by
// the model that was fitted without them.
#pragma once

#include "calibration/evidence.hpp"
#include "detectors/cells/cell_judge.hpp"

namespace odx {

class CellView {
 public:
  // The cost of a fit stops growing here.
  static constexpr size_t sample_size = 6000;

  CellView(const ReferenceRows& reference, const PatientSample& sample, const Context& context);
  CellView(Reader& reader, const ReferenceRows& reference);
  void save(Writer& writer) const { writer(model_, fold_of_row_); }

  const CellModel& model() const { return model_; }
  size_t fold_of(const Exclusion& exclusion) const;
  // Calls use(row, its judge) for each query, from any thread.
  void judge_each(const Queries& queries, const Context& context,
                  const std::function<void(size_t row, CellJudge& judge)>& use) const;

 private:
  void index_patients(const ReferenceRows& reference);

  CellModel model_;
  std::vector<uint8_t> fold_of_row_;
  std::vector<std::pair<int32_t, uint8_t>> fold_of_patient_;  // ascending
};

}  // namespace odx
