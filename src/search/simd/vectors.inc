// Vector types of `vector_bytes`, and the operations that every instruction set writes alike.

using Floats = float __attribute__((vector_size(vector_bytes)));
using Doubles = double __attribute__((vector_size(vector_bytes)));
using Ints = int32_t __attribute__((vector_size(vector_bytes)));
using Words = uint32_t __attribute__((vector_size(vector_bytes)));
using Longs = int64_t __attribute__((vector_size(vector_bytes)));
using Shorts = int16_t __attribute__((vector_size(vector_bytes)));
using WrappingShorts = uint16_t __attribute__((vector_size(vector_bytes)));
using HalfInts = int32_t __attribute__((vector_size(vector_bytes / 2)));

constexpr size_t float_lanes = vector_bytes / sizeof(float);
constexpr size_t double_lanes = vector_bytes / sizeof(double);
constexpr unsigned all_float_lanes = (1U << float_lanes) - 1;
constexpr float infinity = std::numeric_limits<float>::infinity();

template <class Vector>
ODX_INLINE Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
ODX_INLINE void store(void* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

// The same bits as another type.
template <class To, class From>
ODX_INLINE To as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  return load<To>(&from);
}

ODX_INLINE Floats splat(float value) { return value - Floats{}; }
ODX_INLINE Doubles splat(double value) { return value - Doubles{}; }
ODX_INLINE Ints splat(int32_t value) { return value - Ints{}; }

ODX_INLINE Ints lane_numbers() {
  static constexpr std::array<int32_t, widest_vector> numbers = {0, 1, 2,  3,  4,  5,  6,  7,
                                                                 8, 9, 10, 11, 12, 13, 14, 15};
  return load<Ints>(numbers.data());
}

ODX_INLINE Floats magnitude(Floats values) { return as<Floats>(as<Ints>(values) & INT32_MAX); }
ODX_INLINE Doubles magnitude(Doubles values) { return as<Doubles>(as<Longs>(values) & INT64_MAX); }

// A product that no compiler flag can fuse with the sum it goes into, which would change its bits
// on some instruction sets and not on others.
ODX_INLINE Doubles rounded_product(Doubles a, Doubles b) {
  Doubles product = a * b;
#if defined(__x86_64__)
  asm("" : "+v"(product));
#elif defined(__aarch64__)
  asm("" : "+w"(product));
#endif
  return product;
}
