// 64-bit hashes. Stored models depend on their values, so they never change.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace odx {

// One-to-one in each argument while the other is fixed, so a change to one word always shows.
inline uint64_t mix(uint64_t state, uint64_t word) {
  state = (state ^ word) * 0x9E3779B97F4A7C15U;
  state = (state ^ (state >> 32U)) * 0xD6E8FEB86659FD93U;
  return (state ^ (state >> 29U)) + 0x2545F4914F6CDD1DU;
}

// The same for 0 and -0, and for every NaN.
inline uint64_t cell_bits(double value) {
  if (std::isnan(value)) return UINT64_MAX;
  value += 0.0;
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline uint64_t hash_cells(const double* cells, size_t count) {
  uint64_t sum = 0;  // A sum of independent terms keeps the multipliers busy.
  for (size_t i = 0; i < count; ++i) sum += mix(cell_bits(cells[i]), i * 0xA24BAED4963EE407U);
  return sum;
}

uint64_t hash_bytes(const void* bytes, size_t size, uint64_t seed = 0);

}  // namespace odx
