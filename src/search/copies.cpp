#include "search/copies.hpp"

#include <algorithm>

#include "base/row_slots.hpp"

namespace odx::search {

Copies::Copies(const Matrix& rows, const std::vector<int32_t>& patients, const Context& context)
    : patients_(patients.empty() ? nullptr : patients.data()),
      rows_(rows.rows()),
      point_of_(earliest_equal_rows(rows, context)) {
  points_ = positions_where(rows_, [&](uint32_t row) { return point_of_[row] == row; });
  if (points_.size() == rows_) {
    point_of_ = Positions();
    return;
  }
  rows_of_ = PositionLists::by_key(rows_, point_of_);
  short_sizes_.resize(rows_);
  for (const uint32_t point : points_)
    short_sizes_[point] = static_cast<uint8_t>(std::min<size_t>(rows_of_[point].size(), UINT8_MAX));
  if (!has_patients()) return;
  grouped_patients_ = take(patients, rows_of_.all());
  for (const uint32_t point : points_) {
    const auto first = grouped_patients_.begin() + start_of(point);
    std::sort(first, first + size(point));
  }
}

uint32_t Copies::count_of_patient(uint32_t point, int32_t by) const {
  if (size(point) == 1) return patients_[point] == by ? 1 : 0;
  const auto first = grouped_patients_.begin() + start_of(point);
  const auto [from, to] = std::equal_range(first, first + size(point), by);
  return static_cast<uint32_t>(to - from);
}

size_t Copies::admit(const uint32_t* points, size_t count, const Exclusion& exclusion,
                     uint32_t* admitted, uint32_t* rows_left) const {
  const bool by_patient = exclusion.patient >= 0 && has_patients();
  const auto row = static_cast<uint32_t>(exclusion.row);
  uint32_t lessened = UINT32_MAX;  // the point that loses the excluded row
  if (row < rows_ && !(by_patient && patients_[row] == exclusion.patient)) {
    lessened = point_of_.empty() || short_sizes_[row] > 0 ? row : point_of_[row];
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
  } else if (point_of_.empty()) {
    admit_each([](uint32_t) { return 1U; });
  } else {
    admit_each([&](uint32_t point) { return size(point); });
  }
  return kept;
}

}  // namespace odx::search
