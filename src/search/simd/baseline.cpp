// The kernels for any CPU. The operations here also define those of the other instruction sets.
#include "search/simd/prelude.hpp"

namespace odx::search::baseline {
namespace {

constexpr const char* isa_name = "baseline";
constexpr size_t vector_bytes = 16;
constexpr size_t block_vectors = 2;  // of stored points that meet four queries in registers
constexpr bool narrows = false;

#include "search/simd/vectors.inc"

ODX_INLINE Floats fused(Floats a, Floats b, Floats sum) { return a * b + sum; }
// Both give `b` if either is NaN.
ODX_INLINE Floats lesser(Floats a, Floats b) { return a < b ? a : b; }
ODX_INLINE Floats greater(Floats a, Floats b) { return a > b ? a : b; }

ODX_INLINE float least_lane(Floats values) {
  return std::min(std::min(values[0], values[1]), std::min(values[2], values[3]));
}

ODX_INLINE Floats root(Floats values) {
  return Floats{std::sqrt(values[0]), std::sqrt(values[1]), std::sqrt(values[2]),
                std::sqrt(values[3])};
}
ODX_INLINE Doubles root(Doubles values) {
  return Doubles{std::sqrt(values[0]), std::sqrt(values[1])};
}

// `fallback` where a value is NaN.
ODX_INLINE Floats or_else(Floats values, Floats fallback) {
  return values <= infinity ? values : fallback;
}

ODX_INLINE unsigned lanes_of(Ints truths) {
  const Longs bits = as<Longs>(truths & Ints{1, 2, 4, 8});
  const auto both = static_cast<uint64_t>(bits[0] | bits[1]);
  return static_cast<unsigned>(both | both >> 32U);
}
ODX_INLINE unsigned lanes_at_most(Floats a, Floats b) { return lanes_of(a <= b); }
ODX_INLINE unsigned lanes_equal(Ints a, Ints b) { return lanes_of(a == b); }

ODX_INLINE bool any_missing(Doubles values) { return std::isunordered(values[0], values[1]); }

// Adds 1 to the counts where a > b.
ODX_INLINE Ints count_above(Ints a, Ints b, Ints counts) { return counts - (a > b); }

ODX_INLINE size_t lane_count(unsigned lanes) { return 0x4332322132212110U >> (4 * lanes) & 15U; }

// Moves the chosen lanes to the front.
ODX_INLINE Ints packed(Ints values, unsigned lanes) {
  const unsigned second = lanes & (lanes - 1);
  const unsigned third = second & (second - 1);
  return Ints{values[__builtin_ctz(lanes | 8U)], values[__builtin_ctz(second | 8U)],
              values[__builtin_ctz(third | 8U)], values[3]};
}

// This touches only the first `count` cells, of which there is at least one. The other lanes are 0.
ODX_INLINE Doubles load_first(const double* from, size_t count) {
  return count > 1 ? load<Doubles>(from) : Doubles{from[0], 0};
}

// Lane i is the total of sums[i], found by adding its upper half to its lower until one is left.
ODX_INLINE Doubles fold_each(const Doubles* sums) {
  return Doubles{sums[0][0], sums[1][0]} + Doubles{sums[0][1], sums[1][1]};
}

#include "search/simd/kernels.inc"

}  // namespace
}  // namespace odx::search::baseline

const odx::search::Kernels& odx::search::baseline_kernels() { return baseline::kernels; }
