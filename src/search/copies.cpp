#include "search/copies.hpp"

#include <algorithm>
#include <numeric>

#include "base/row_slots.hpp"

namespace odx::search {

Copies::Copies(const Matrix& rows, const std::vector<int32_t>& patients, const Context& context)
    : patients_(patients.empty() ? nullptr : patients.data()),
      rows_(rows.rows()),
      point_of_(earliest_equal_rows(rows, context)) {
  points_.reserve(rows_);
  for (uint32_t row = 0; row < rows_; ++row) {
    if (point_of_[row] == row) points_.push_back(row);
  }
  if (points_.size() < rows_) {
    group_rows();
  } else {
    point_of_ = Positions();
  }
}

void Copies::group_rows() {
  starts_.resize(rows_ + 1);
  for (const uint32_t point : point_of_) ++starts_[point];
  // Filling each group from its end turns the ends into starts.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  grouped_rows_.resize(rows_);
  for (auto row = static_cast<uint32_t>(rows_); row-- > 0;)
    grouped_rows_[--starts_[point_of_[row]]] = row;
  if (!has_patients()) return;
  grouped_patients_.reserve(rows_);
  for (const uint32_t row : grouped_rows_) grouped_patients_.push_back(patients_[row]);
  for (const uint32_t point : points_) {
    std::sort(grouped_patients_.begin() + starts_[point],
              grouped_patients_.begin() + starts_[point + 1]);
  }
}

uint32_t Copies::count_of_patient(uint32_t point, int32_t by) const {
  if (size(point) == 1) return patients_[point] == by ? 1 : 0;
  const auto owned = std::equal_range(grouped_patients_.begin() + starts_[point],
                                      grouped_patients_.begin() + starts_[point + 1], by);
  return static_cast<uint32_t>(owned.second - owned.first);
}

size_t Copies::admit(const uint32_t* points, size_t count, const Exclusion& exclusion,
                     uint32_t* admitted, uint32_t* rows_left) const {
  const bool by_patient = exclusion.patient >= 0 && has_patients();
  const auto row = static_cast<uint32_t>(exclusion.row);
  uint32_t lessened = UINT32_MAX;  // the point that loses the excluded row
  if (row < rows_ && !(by_patient && patients_[row] == exclusion.patient)) {
    lessened = point_of_.empty() ? row : point_of_[row];
  }
  size_t kept = 0;
  const auto admit_each = [&](const auto& rows_of) {
    for (size_t i = 0; i < count; ++i) {
      const uint32_t point = points[i];
      const uint32_t left = rows_of(point) - (point == lessened ? 1 : 0);
      admitted[kept] = point;
      rows_left[kept] = left;
      kept += left > 0 ? 1 : 0;
    }
  };
  if (by_patient) {
    admit_each(
        [&](uint32_t point) { return size(point) - count_of_patient(point, exclusion.patient); });
  } else if (starts_.empty()) {
    admit_each([](uint32_t) { return 1U; });
  } else {
    admit_each(
        [starts = starts_.data()](uint32_t point) { return starts[point + 1] - starts[point]; });
  }
  return kept;
}

}  // namespace odx::search
