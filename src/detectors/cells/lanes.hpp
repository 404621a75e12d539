// Eight doubles at a time, one for each component of a mixture. Each lane gets the bits that a
// double would, and sums across lanes have one order, so no result depends on the instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "search/kernels.hpp"

// Instruction sets pass vectors differently, so nothing that takes or gives one may be a real call.
#define ODX_LANEWISE __attribute__((always_inline)) inline

namespace odx {

constexpr size_t lane_count = 8;

struct alignas(64) Lanes {
  using Vector = double __attribute__((vector_size(64)));
  Vector all;

  ODX_LANEWISE double operator[](size_t lane) const { return all[lane]; }
  ODX_LANEWISE void set(size_t lane, double value) { all[lane] = value; }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    std::array<double, lane_count> each{};
    std::memcpy(each.data(), &self.all, sizeof each);
    for (double& lane : each) archive(lane);
    if constexpr (!std::is_const_v<Self>) std::memcpy(&self.all, each.data(), sizeof each);
  }
};

ODX_LANEWISE Lanes every_lane(double value) { return {value - Lanes::Vector{}}; }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define ODX_LANE_OPERATOR(op)                                                                 \
  ODX_LANEWISE Lanes operator op(const Lanes& a, const Lanes& b) { return {a.all op b.all}; } \
  ODX_LANEWISE Lanes operator op(const Lanes& a, double b) { return {a.all op b}; }           \
  ODX_LANEWISE Lanes operator op(double a, const Lanes& b) { return {a op b.all}; }           \
  ODX_LANEWISE void operator op##=(Lanes& a, const Lanes& b) { a.all = a.all op b.all; }
// NOLINTEND(bugprone-macro-parentheses)
ODX_LANE_OPERATOR(+)
ODX_LANE_OPERATOR(-)
ODX_LANE_OPERATOR(*)
ODX_LANE_OPERATOR(/)
#undef ODX_LANE_OPERATOR

using LaneBits = unsigned long long __attribute__((vector_size(64)));
using LanePair = double __attribute__((vector_size(16)));

ODX_LANEWISE LanePair lane_pair(const Lanes& a, size_t first) {
  return LanePair{a[first], a[first + 1]};
}

ODX_LANEWISE double lane_sum(const Lanes& a) {
  const LanePair sum = (lane_pair(a, 0) + lane_pair(a, 4)) + (lane_pair(a, 2) + lane_pair(a, 6));
  return sum[0] + sum[1];
}

ODX_LANEWISE double lane_min(const Lanes& a) {
  return std::min(std::min(std::min(a[0], a[4]), std::min(a[2], a[6])),
                  std::min(std::min(a[1], a[5]), std::min(a[3], a[7])));
}

// By the sign of the difference, since compilers take a comparison of wide vectors apart.
ODX_LANEWISE Lanes lesser(const Lanes& a, const Lanes& b) {
  const LaneBits a_is_less = -((LaneBits)(a.all - b.all) >> 63U);
  return {(Lanes::Vector)(((LaneBits)a.all & a_is_less) | ((LaneBits)b.all & ~a_is_less))};
}

ODX_LANEWISE Lanes greater(const Lanes& a, const Lanes& b) { return 0 - lesser(0 - a, 0 - b); }

// One over the square root, to ten digits, by Newton's method from half the exponent. It is
// finite at 0.
ODX_LANEWISE Lanes inverse_root(const Lanes& a) {
  Lanes root{(Lanes::Vector)(0x5FE6EB50C7B537A9ULL - ((LaneBits)a.all >> 1U))};
  const Lanes half = a * 0.5;
#pragma GCC unroll 3
  for (int round = 0; round < 3; ++round) root *= 1.5 - half * root * root;
  return root;
}

ODX_LANEWISE Lanes square_root(const Lanes& a) { return a * inverse_root(a); }

// Of positive numbers: the exponent's, plus twice the series of atanh for the rest.
ODX_LANEWISE Lanes logarithm(const Lanes& a) {
  constexpr unsigned long long one = 0x3FF0000000000000;
  constexpr unsigned long long root_of_half = 0x3FE6A09E667F3BCD;
  const LaneBits exponent = ((LaneBits)a.all + (one - root_of_half)) >> 52U;
  const Lanes rest{(Lanes::Vector)((LaneBits)a.all - (exponent << 52U) + one)};
  const Lanes power{(Lanes::Vector)(exponent | 0x4330000000000000) - (0x1p52 + 1023)};
  const Lanes ratio = (rest - 1) / (rest + 1);
  const Lanes square = ratio * ratio;
  Lanes series{};
#pragma GCC unroll 10
  for (int odd = 19; odd > 0; odd -= 2) series = series * square + 2.0 / odd;
  return power * 0.69314718055994531 + ratio * series;
}

// sums += factor * values.
ODX_LANEWISE void add_multiple(double* sums, double factor, const double* values, size_t count) {
  using Quad = double __attribute__((vector_size(32)));
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    Quad sum;
    Quad part;
    std::memcpy(&sum, sums + i, sizeof sum);
    std::memcpy(&part, values + i, sizeof part);
    sum += factor * part;
    std::memcpy(sums + i, &sum, sizeof sum);
  }
  for (; i < count; ++i) sums[i] += factor * values[i];
}

ODX_LANEWISE Lanes whole_power(const Lanes& base, size_t exponent) {
  Lanes power = every_lane(1);
  Lanes square = base;
  for (; exponent > 1; exponent /= 2, square *= square) {
    if (exponent % 2 == 1) power *= square;
  }
  return power * square;
}

#ifdef __x86_64__
template <class Work>
__attribute__((target("avx512f,avx512dq,avx512vl"), flatten)) void with_avx512(const Work& work) {
  work();
}
template <class Work>
__attribute__((target("avx2"), flatten)) void with_avx2(const Work& work) {
  work();
}
#endif

// Runs `work`, compiled for the widest vectors that this CPU has.
template <class Work>
void with_wide_vectors(const Work& work) {
#ifdef __x86_64__
  static const search::Kernels* const chosen = &search::choose_kernels();
  if (chosen == &search::avx512_kernels()) return with_avx512(work);
  if (chosen == &search::avx2_kernels()) return with_avx2(work);
#endif
  work();
}

}  // namespace odx
