#include "detectors/cells/cell_view.hpp"

#include <algorithm>

namespace odx {

CellView::CellView(const ReferenceRows& reference, const PatientSample& sample,
                   const Context& context)
    : model_(CellModel::fit(reference, sample, context)), fold_of_row_(sample.fold_of_row) {
  index_patients(reference);
}

CellView::CellView(Reader& reader, const ReferenceRows& reference) {
  reader(model_, fold_of_row_);
  reader.require(model_.suits(reference) && fold_of_row_.size() == reference.size() &&
                 *std::max_element(fold_of_row_.begin(), fold_of_row_.end()) <= fold_count);
  index_patients(reference);
}

void CellView::index_patients(const ReferenceRows& reference) {
  for (size_t row = 0; row < reference.patients.size(); ++row) {
    const std::pair entry(reference.patients[row], fold_of_row_[row]);
    const bool is_repeat = !fold_of_patient_.empty() && fold_of_patient_.back() == entry;
    if (entry.first >= 0 && entry.second < fold_count && !is_repeat)
      fold_of_patient_.push_back(entry);
  }
  std::sort(fold_of_patient_.begin(), fold_of_patient_.end());
}

size_t CellView::fold_of(const Exclusion& exclusion) const {
  if (exclusion.row >= 0) return fold_of_row_[exclusion.row];
  const auto found = std::lower_bound(fold_of_patient_.begin(), fold_of_patient_.end(),
                                      std::pair(exclusion.patient, uint8_t{0}));
  return found != fold_of_patient_.end() && found->first == exclusion.patient ? found->second
                                                                              : fold_count;
}

void CellView::judge_each(const Queries& queries, const Context& context,
                          const std::function<void(size_t, CellJudge&)>& use) const {
  const Matrix& rows = *queries.values;
  parallel_for(context, "scoring", rows.rows(), 8 + 20'000 / rows.columns(),
               [&](size_t begin, size_t end, size_t) {
                 CellJudge judge(model_);
                 for (size_t row = begin; row < end; ++row) {
                   judge.judge(rows[row], fold_of(queries.exclusions[row]));
                   use(row, judge);
                 }
               });
}

}  // namespace odx
