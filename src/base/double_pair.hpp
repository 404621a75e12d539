// Two doubles at a time, which every 64-bit processor can do. Passes over whole columns are written
// with these, since compilers do not vectorise them at -O2.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

namespace odx {

using DoublePair = double __attribute__((vector_size(16)));
using IntegerPair = int64_t __attribute__((vector_size(16)));  // a comparison gives -1 or 0

inline DoublePair load_pair(const double* from) {
  DoublePair pair;
  std::memcpy(&pair, from, sizeof pair);
  return pair;
}
inline void store_pair(double* to, DoublePair pair) { std::memcpy(to, &pair, sizeof pair); }
inline DoublePair pair_of(double value) { return DoublePair{value, value}; }

// Both give `b` where either is NaN.
inline DoublePair pair_min(DoublePair a, DoublePair b) { return a < b ? a : b; }
inline DoublePair pair_max(DoublePair a, DoublePair b) { return a > b ? a : b; }

inline DoublePair pair_abs(DoublePair pair) {
  return reinterpret_cast<DoublePair>(reinterpret_cast<IntegerPair>(pair) & INT64_MAX);
}

// Calls use(pair) for the values in order. If their number is odd, `filler` completes the last.
template <class Use>
void for_each_pair(const std::vector<double>& values, double filler, const Use& use) {
  const double* next = values.data();
  const double* end = next + values.size() / 2 * 2;
#pragma GCC unroll 2
  for (; next != end; next += 2) use(load_pair(next));
  if (values.size() % 2 != 0) use(DoublePair{*next, filler});
}

}  // namespace odx
