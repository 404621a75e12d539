// Queries that are bound to get the same finding, so that each is worked out once.
#pragma once

#include <utility>

#include "base/row_slots.hpp"
#include "dataset/reference_rows.hpp"

namespace odx {

class EqualQueries {
 public:
  // `are_alike` tells whether two exclusions leave out the same.
  template <class AreAlike>
  EqualQueries(const Queries& queries, const AreAlike& are_alike) : next_(queries.size(), 0) {
    const Positions earliest = earliest_equal_rows(*queries.values);
    for (uint32_t row = 0; row < queries.size(); ++row) {
      const uint32_t first = earliest[row];
      if (first != row && are_alike(queries.exclusions[row], queries.exclusions[first])) {
        next_[row] = std::exchange(next_[first], row);
      } else {
        firsts_.push_back(row);
      }
    }
    distinct_ = firsts_.size() == queries.size() ? queries : queries.take(firsts_);
  }

  const Queries& distinct() const { return distinct_; }
  // Calls use(row) for each query that the distinct one `i` stands for.
  template <class Use>
  void each_row(size_t i, const Use& use) const {
    use(firsts_[i]);
    for (uint32_t row = next_[firsts_[i]]; row != 0; row = next_[row]) use(row);
  }

 private:
  Queries distinct_;
  Positions firsts_;
  Positions next_;  // by row: another that is equal to it, or 0 after the last
};

}  // namespace odx
