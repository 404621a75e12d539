// Finds rows by a hash, with one allocation for all of them.
#pragma once

#include <cstdint>
#include <vector>

#include "base/context.hpp"
#include "base/matrix.hpp"

namespace odx {

// An open-addressed table of row positions.
class RowSlots {
 public:
  explicit RowSlots(size_t rows = 0) {
    size_t size = 2;
    while (size < 2 * rows) size *= 2;
    slots_.assign(size, -1);
  }
  // The earliest row added that `matches`, or -1.
  template <class Matches>
  int32_t find(uint64_t hash, const Matches& matches) const {
    return slots_[slot(hash, matches)];
  }
  // The same, but adds `row` if there is none.
  template <class Matches>
  int32_t find_or_add(uint64_t hash, size_t row, const Matches& matches) {
    int32_t& found = slots_[slot(hash, matches)];
    if (found < 0) found = static_cast<int32_t>(row);
    return found;
  }
  // Readies the memory that a search for `hash` will begin at.
  void prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

 private:
  template <class Matches>
  size_t slot(uint64_t hash, const Matches& matches) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at] >= 0 && !matches(slots_[at])) at = (at + 1) & mask;
    return at;
  }
  std::vector<int32_t> slots_;
};

// Missing cells equal each other.
bool are_equal_rows(const double* a, const double* b, size_t width);

// For each row, the earliest row that equals it.
Positions earliest_equal_rows(const Matrix& rows, const Context& context = single_threaded());

}  // namespace odx
