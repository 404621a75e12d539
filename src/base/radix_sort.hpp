// Sorts numbers together with the rows that they came from.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/hash.hpp"

namespace odx {

// Packed, since sorting these is the peak of a narrow table's fit in memory.
struct __attribute__((packed)) RankedCell {
  uint64_t key;
  uint32_t row;
};

// Unsigned keys in the order of the doubles.
inline uint64_t ordered_bits(double value) {
  const uint64_t bits = cell_bits(value);
  return (bits >> 63U) != 0 ? ~bits : bits | (uint64_t{1} << 63U);
}

// A radix sort from the highest digit that differs. The result is in `cells`.
void sort_cells(RankedCell* cells, RankedCell* spare, size_t count);

}  // namespace odx
