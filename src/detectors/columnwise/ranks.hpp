// The empirical distribution of a column.
#pragma once

#include <vector>

#include "base/matrix.hpp"
#include "base/radix_sort.hpp"

namespace odx {

struct Ranks {
  std::vector<double> values;  // distinct and ascending
  Positions below{0};          // how many cells are below each, and lastly how many there are

  uint32_t count() const { return below.back(); }
  // -1, 0 or 1: the sign of the third central moment.
  int skew() const;
};

// Keeps its memory from one column to the next.
class ColumnRanker {
 public:
  static constexpr uint32_t no_place = UINT32_MAX;

  Ranks rank(const double* cells, size_t count);
  // For each of those cells, its place among the distinct values; no_place if it is missing.
  const Array<uint32_t>& places() const { return places_; }

 private:
  // Gives up on a column that has many distinct values.
  bool rank_by_counting(const double* cells, Ranks& ranks);
  // Into sorted_; returns how many are not missing.
  uint32_t sort_by_leading_bits(const double* cells);
  void rank_by_sorting(const double* cells, Ranks& ranks);

  Array<uint32_t> places_;
  Array<RankedCell> sorted_;
  Array<RankedCell> spare_;
  Array<RankedCell> slots_;
  Array<uint64_t> items_;  // leading bits and row, and as many again to sort into
  Positions starts_;
};

}  // namespace odx
