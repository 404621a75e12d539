// The kernels for AVX-512 with VNNI.
#include "search/simd/prelude.hpp"

#ifdef __x86_64__
ODX_BEGIN_TARGET("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")
namespace odx::search::avx512 {
namespace {

constexpr const char* isa_name = "avx512";
constexpr size_t vector_bytes = 64;
constexpr size_t block_vectors = 4;
constexpr bool narrows = true;

#include "search/simd/vectors.inc"

// The forms without a mask trip a false warning in g++ 12.
constexpr __mmask16 every_float = 0xFFFF;
constexpr __mmask8 every_double = 0xFF;

ODX_INLINE Floats fused(Floats a, Floats b, Floats sum) { return _mm512_fmadd_ps(a, b, sum); }
ODX_INLINE Floats lesser(Floats a, Floats b) { return _mm512_maskz_min_ps(every_float, a, b); }
ODX_INLINE Floats greater(Floats a, Floats b) { return _mm512_maskz_max_ps(every_float, a, b); }
ODX_INLINE Floats root(Floats values) { return _mm512_maskz_sqrt_ps(every_float, values); }
ODX_INLINE Doubles root(Doubles values) { return _mm512_maskz_sqrt_pd(every_double, values); }

ODX_INLINE float least_lane(Floats values) {
  ODX_UNROLL
  for (int32_t apart = 8; apart > 0; apart /= 2) {
    const auto partners = as<__m512i>(lane_numbers() ^ apart);
    values = lesser(values, _mm512_maskz_permutexvar_ps(every_float, partners, values));
  }
  return values[0];
}

ODX_INLINE Floats or_else(Floats values, Floats fallback) {
  constexpr int32_t keep_all_but_nan = 0x11111100;
  return _mm512_fixupimm_ps(fallback, values, _mm512_set1_epi32(keep_all_but_nan), 0);
}

ODX_INLINE Shorts magnitude(Shorts values) {
  return as<Shorts>(_mm512_abs_epi16(as<__m512i>(values)));
}

ODX_INLINE Ints add_pair_products(Shorts a, Shorts b, Ints sum) {
  // As an intrinsic, g++ 12 copies the sum to another register and back each time.
  asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

ODX_INLINE unsigned lanes_at_most(Floats a, Floats b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

ODX_INLINE unsigned lanes_equal(Ints a, Ints b) {
  return _mm512_cmpeq_epi32_mask(as<__m512i>(a), as<__m512i>(b));
}

ODX_INLINE bool any_missing(Doubles values) {
  return _mm512_cmp_pd_mask(values, values, _CMP_UNORD_Q) != 0;
}

ODX_INLINE Ints count_above(Ints a, Ints b, Ints counts) { return a > b ? counts + 1 : counts; }

ODX_INLINE size_t lane_count(unsigned lanes) { return __builtin_popcount(lanes); }

ODX_INLINE Ints packed(Ints values, unsigned lanes) {
  const auto words = as<__m512i>(values);
  return as<Ints>(_mm512_mask_compress_epi32(words, static_cast<__mmask16>(lanes), words));
}

ODX_INLINE Doubles load_first(const double* from, size_t count) {
  return _mm512_maskz_loadu_pd(static_cast<__mmask8>((1U << count) - 1), from);
}

ODX_INLINE Doubles add_picked(Doubles a, Doubles b, Longs first, int64_t apart) {
  return _mm512_permutex2var_pd(a, as<__m512i>(first), b) +
         _mm512_permutex2var_pd(a, as<__m512i>(first + apart), b);
}

ODX_INLINE Doubles fold_each(const Doubles* sums) {
  const Longs halves = {0, 1, 2, 3, 8, 9, 10, 11};
  const Longs quarters = {0, 1, 4, 5, 8, 9, 12, 13};
  const Longs evens = {0, 2, 4, 6, 8, 10, 12, 14};
  const Doubles front = add_picked(add_picked(sums[0], sums[1], halves, 4),
                                   add_picked(sums[2], sums[3], halves, 4), quarters, 2);
  const Doubles back = add_picked(add_picked(sums[4], sums[5], halves, 4),
                                  add_picked(sums[6], sums[7], halves, 4), quarters, 2);
  return add_picked(front, back, evens, 1);
}

#include "search/simd/kernels.inc"

}  // namespace
}  // namespace odx::search::avx512
ODX_END_TARGET

const odx::search::Kernels& odx::search::avx512_kernels() { return avx512::kernels; }
#endif
