// Eight doubles at a time, one for each component of a mixture. Each lane gets the bits that a
// double would, and sums across lanes have one order, so no result depends on the instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <type_traits>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

ODX_LANEWISE double lane_sum(const Lanes& a) {
  return ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
}

ODX_LANEWISE double lane_min(const Lanes& a) {
  return std::min(std::min(std::min(a[0], a[4]), std::min(a[2], a[6])),
                  std::min(std::min(a[1], a[5]), std::min(a[3], a[7])));
}

// By the sign of the difference, since compilers take a comparison of wide vectors apart.
ODX_LANEWISE Lanes lesser(const Lanes& a, const Lanes& b) {
  using Bits = unsigned long long __attribute__((vector_size(64)));
  const Bits a_is_less = -((Bits)(a.all - b.all) >> 63U);
  return {(Lanes::Vector)(((Bits)a.all & a_is_less) | ((Bits)b.all & ~a_is_less))};
}

ODX_LANEWISE Lanes greater(const Lanes& a, const Lanes& b) { return 0 - lesser(0 - a, 0 - b); }

ODX_LANEWISE Lanes square_root(const Lanes& a) {
#ifdef __SSE2__
  const __m128d p = _mm_sqrt_pd(__m128d{a[0], a[1]});
  const __m128d q = _mm_sqrt_pd(__m128d{a[2], a[3]});
  const __m128d r = _mm_sqrt_pd(__m128d{a[4], a[5]});
  const __m128d s = _mm_sqrt_pd(__m128d{a[6], a[7]});
  return {Lanes::Vector{p[0], p[1], q[0], q[1], r[0], r[1], s[0], s[1]}};
#else
  Lanes root = a;
  for (size_t lane = 0; lane < lane_count; ++lane) root.set(lane, std::sqrt(a[lane]));
  return root;
#endif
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
