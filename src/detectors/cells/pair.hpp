// Two doubles at a time, which every 64-bit CPU can do. Each lane gets the bits that a double
// would.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace odx {

using Pair = double __attribute__((vector_size(16)));

inline Pair both(double value) { return Pair{value, value}; }

inline Pair load_pair(const double* from) {
  Pair pair;
  std::memcpy(&pair, from, sizeof pair);
  return pair;
}

inline void store_pair(double* to, Pair pair) { std::memcpy(to, &pair, sizeof pair); }

// As std::min and std::max, lane by lane.
inline Pair pair_min(Pair a, Pair b) { return b < a ? b : a; }
inline Pair pair_max(Pair a, Pair b) { return a < b ? b : a; }

inline Pair pair_sqrt(Pair pair) {
#ifdef __SSE2__
  return _mm_sqrt_pd(pair);
#else
  return Pair{std::sqrt(pair[0]), std::sqrt(pair[1])};
#endif
}

// sums += factor * values
inline void add_multiple(double* sums, double factor, const double* values, size_t count) {
  size_t j = 0;
  for (; j + 2 <= count; j += 2) {
    store_pair(sums + j, load_pair(sums + j) + factor * load_pair(values + j));
  }
  if (j < count) sums[j] += factor * values[j];
}

}  // namespace odx
