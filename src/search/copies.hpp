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
  // `owners` must outlive this.
  Copies(const Matrix& rows, const std::vector<int32_t>& owners);

  const Positions& points() const { return points_; }  // ascending
  int32_t owner(uint32_t row) const { return owners_ == nullptr ? -1 : owners_[row]; }

  // How many rows of `point` the exclusion leaves.
  uint32_t count(uint32_t point, const Exclusion& exclusion) const {
    if (is_single(point)) return exclusion.covers(point, owner(point)) ? 0 : 1;
    return count_in_pile(point, exclusion);
  }

  // Calls take(row) for the rows of `point`, earliest first, for as long as it returns true.
  template <class Take>
  void each_row(uint32_t point, const Take& take) const {
    if (is_single(point)) {
      take(point);
      return;
    }
    const uint32_t pile = pile_of_[point];
    for (uint32_t i = starts_[pile]; i < starts_[pile + 1] && take(piled_rows_[i]); ++i) {
    }
  }

 private:
  static constexpr uint32_t no_pile = UINT32_MAX;

  bool is_single(uint32_t row) const { return pile_of_.empty() || pile_of_[row] == no_pile; }
  uint32_t count_in_pile(uint32_t point, const Exclusion& exclusion) const;
  void make_piles(const Positions& earliest);

  const int32_t* owners_;
  Positions points_;
  // A pile is a point of two rows or more. These are empty if there is none.
  Positions pile_of_;  // by row
  Positions starts_;   // by pile, and one more
  Positions piled_rows_;
  std::vector<int32_t> piled_owners_;  // sorted within each pile
};

}  // namespace odx::search
