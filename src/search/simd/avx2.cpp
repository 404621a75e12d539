// The kernels for AVX2 with FMA.
#include "search/simd/prelude.hpp"

#ifdef __x86_64__
namespace odx::search::avx2 {
namespace {

// For each set of 8 lanes, the numbers of its lanes, one a byte.
constexpr std::array<uint64_t, 256> packings = [] {
  std::array<uint64_t, 256> table{};
  for (unsigned lanes = 0; lanes < table.size(); ++lanes) {
    for (unsigned lane = 8; lane-- > 0;) {
      if ((lanes >> lane & 1U) != 0) table[lanes] = table[lanes] << 8U | lane;
    }
  }
  return table;
}();

}  // namespace
}  // namespace odx::search::avx2

ODX_BEGIN_TARGET("avx2,fma,bmi,bmi2,popcnt")
namespace odx::search::avx2 {
namespace {

constexpr const char* isa_name = "avx2";
constexpr size_t vector_bytes = 32;
constexpr size_t block_vectors = 2;
constexpr bool narrows = true;

#include "search/simd/vectors.inc"

ODX_INLINE Floats fused(Floats a, Floats b, Floats sum) { return _mm256_fmadd_ps(a, b, sum); }
ODX_INLINE Floats lesser(Floats a, Floats b) { return _mm256_min_ps(a, b); }
ODX_INLINE Floats greater(Floats a, Floats b) { return _mm256_max_ps(a, b); }
ODX_INLINE Floats root(Floats values) { return _mm256_sqrt_ps(values); }
ODX_INLINE Doubles root(Doubles values) { return _mm256_sqrt_pd(values); }

ODX_INLINE float least_lane(Floats values) {
  values = lesser(values, _mm256_permute2f128_ps(values, values, 1));
  values = lesser(values, _mm256_permute_ps(values, 0x4E));
  return lesser(values, _mm256_permute_ps(values, 0xB1))[0];
}

ODX_INLINE Floats or_else(Floats values, Floats fallback) {
  return _mm256_blendv_ps(values, fallback, _mm256_cmp_ps(values, values, _CMP_UNORD_Q));
}

ODX_INLINE Shorts magnitude(Shorts values) {
  return as<Shorts>(_mm256_abs_epi16(as<__m256i>(values)));
}

ODX_INLINE Ints add_pair_products(Shorts a, Shorts b, Ints sum) {
  return sum + as<Ints>(_mm256_madd_epi16(as<__m256i>(a), as<__m256i>(b)));
}

ODX_INLINE unsigned lanes_at_most(Floats a, Floats b) {
  return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ));
}

ODX_INLINE unsigned lanes_equal(Ints a, Ints b) { return _mm256_movemask_ps(as<Floats>(a == b)); }

ODX_INLINE bool any_missing(Doubles values) {
  return _mm256_movemask_pd(_mm256_cmp_pd(values, values, _CMP_UNORD_Q)) != 0;
}

ODX_INLINE Ints count_above(Ints a, Ints b, Ints counts) { return counts - (a > b); }

ODX_INLINE size_t lane_count(unsigned lanes) { return __builtin_popcount(lanes); }

ODX_INLINE Ints packed(Ints values, unsigned lanes) {
  const __m256i picks = _mm256_cvtepu8_epi32(_mm_loadu_si64(&packings[lanes]));
  return as<Ints>(_mm256_permutevar8x32_epi32(as<__m256i>(values), picks));
}

ODX_INLINE __m256i first_doubles(size_t count) {
  return as<__m256i>(Longs{0, 1, 2, 3} < static_cast<int64_t>(count));
}

ODX_INLINE Doubles load_first(const double* from, size_t count) {
  return _mm256_maskload_pd(from, first_doubles(count));
}

ODX_INLINE Doubles add_halves(Doubles a, Doubles b) {
  return _mm256_permute2f128_pd(a, b, 0x20) + _mm256_permute2f128_pd(a, b, 0x31);
}

ODX_INLINE Doubles fold_each(const Doubles* sums) {
  return _mm256_hadd_pd(add_halves(sums[0], sums[2]), add_halves(sums[1], sums[3]));
}

#include "search/simd/kernels.inc"

}  // namespace
}  // namespace odx::search::avx2
ODX_END_TARGET

const odx::search::Kernels& odx::search::avx2_kernels() { return avx2::kernels; }
#endif
