// Finds the stored rows that are equal, so that a search meets each distinct point once.
#pragma once

#include <cstdint>
#include <vector>

#include "base/matrix.hpp"
#include "search/index.hpp"

namespace odx::search {

// A point is known by the earliest of its rows.
class Copies {
 public:
  // `patients` must outlive this.
  Copies(const Matrix& rows, const std::vector<int32_t>& patients, const Context& context);

  const Positions& points() const { return points_; }  // ascending
  uint32_t size(uint32_t point) const {
    if (short_sizes_.empty()) return 1;
    return short_sizes_[point] < UINT8_MAX ? short_sizes_[point] : rows_of_[point].size();
  }
  void prefetch(uint32_t point) const {
    if (!short_sizes_.empty()) __builtin_prefetch(&short_sizes_[point]);
  }
  void prefetch_rows(uint32_t point) const {
    if (size(point) > 1) __builtin_prefetch(rows_of_[point].first);
  }
  // The i-th earliest row of a point.
  uint32_t row(uint32_t point, uint32_t i) const {
    return i == 0 ? point : rows_of_[point].first[i];
  }

  bool has_patients() const { return patients_ != nullptr; }
  int32_t patient(uint32_t row) const { return has_patients() ? patients_[row] : -1; }
  Exclusion exclusion_of(uint32_t row) const { return {static_cast<int32_t>(row), patient(row)}; }
  // Whether all the rows of a point have the same patient, or all have none.
  bool has_one_patient(uint32_t point) const {
    return !has_patients() || count_of_patient(point, patients_[point]) == size(point);
  }

  // Writes the points of which the exclusion leaves a row, and how many rows it leaves. Returns
  // how many points that is.
  size_t admit(const uint32_t* points, size_t count, const Exclusion& exclusion, uint32_t* admitted,
               uint32_t* rows_left) const;

 private:
  // Where the patients of a point begin.
  ptrdiff_t start_of(uint32_t point) const { return rows_of_[point].first - rows_of_.all().data(); }
  uint32_t count_of_patient(uint32_t point, int32_t by) const;

  const int32_t* patients_;
  size_t rows_;
  Positions points_;
  // These are empty if all the rows differ.
  Positions point_of_;  // by row
  // By row: the size of its point, up to 255, or 0 for a later copy. Bytes stay in the cache.
  std::vector<uint8_t> short_sizes_;
  PositionLists rows_of_;                  // by point
  std::vector<int32_t> grouped_patients_;  // as in rows_of_.all(), but sorted within each point
};

}  // namespace odx::search
