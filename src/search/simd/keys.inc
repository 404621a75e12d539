// The arithmetic of a key, in floats and in 16 bits.

using Kind = Stage::Kind;

// A tile's columns for one stage.
template <class Word>
struct Operands {
  const Across<Word>* queries;
  const Across<Word>* fallbacks;
  size_t first;  // the stage's place among the columns of a leaf, or the extents of a box
  size_t count;
  float unit;  // of a sum
};

template <bool squared>
struct InFloats {
  using Word = float;
  using Cells = Floats;
  using Sums = Floats;

  ODX_INLINE static Operands<Word> operands(const Layout& /*layout*/, const Tile& tile,
                                            const Stage& stage) {
    return {tile.values + stage.first, &tile.fallbacks[stage.first], stage.first, stage.count, 1};
  }
  ODX_INLINE static Floats spread(float word) { return splat(word); }
  ODX_INLINE static Floats least(Floats a, Floats b) { return lesser(a, b); }
  ODX_INLINE static Floats most(Floats a, Floats b) { return greater(a, b); }
  // `fallback` where either is missing.
  ODX_INLINE static Floats minus_or(Floats query, Floats stored, Floats fallback) {
    return or_else(query - stored, fallback);
  }
  ODX_INLINE static Floats minus(Floats query, Floats stored) { return query - stored; }
  ODX_INLINE static Floats add(Floats apart, Floats sum) {
    return squared ? fused(apart, apart, sum) : sum + magnitude(apart);
  }
  ODX_INLINE static Floats to_keys(Floats sums, float /*unit*/) { return sums; }
};

// Two axes at a time. `Pairs` is Shorts, named late so that an instruction set that does not
// narrow need not have its operations.
template <bool squared, class Pairs>
struct InSteps {
  using Word = int32_t;
  using Cells = Pairs;
  using Sums = Ints;

  ODX_INLINE static Operands<Word> operands(const Layout& layout, const Tile& tile,
                                            const Stage& stage) {
    return {&tile.narrow_values[stage.first_pair], &tile.narrow_fallbacks[stage.first_pair],
            stage.first_pair, (stage.count + 1) / 2,
            squared ? layout.step * layout.step : layout.step};
  }
  ODX_INLINE static Pairs spread(int32_t word) { return as<Pairs>(splat(word)); }
  ODX_INLINE static Pairs least(Pairs a, Pairs b) { return a < b ? a : b; }
  ODX_INLINE static Pairs most(Pairs a, Pairs b) { return a > b ? a : b; }
  ODX_INLINE static Pairs minus_or(Pairs query, Pairs stored, Pairs fallback) {
    const auto both_present = (stored != narrow_missing) & (query != narrow_missing);
    return both_present ? minus(query, stored) : fallback;
  }
  ODX_INLINE static Pairs minus(Pairs query, Pairs stored) {
    return as<Pairs>(as<WrappingShorts>(query) - as<WrappingShorts>(stored));
  }
  ODX_INLINE static Ints add(Pairs apart, Ints sum) {
    return squared ? add_pair_products(apart, apart, sum)
                   : add_pair_products(magnitude(apart), Pairs{} + 1, sum);
  }
  ODX_INLINE static Floats to_keys(Ints sums, float unit) {
    return __builtin_convertvector(sums, Floats) * unit;
  }
};

// Axis::difference, give or take its sign.
template <class In, Kind kind, class Cells>
ODX_INLINE Cells difference(Cells query, Cells stored, Cells fallback) {
  if constexpr (kind == Kind::complete) return In::minus(query, stored);
  if constexpr (kind == Kind::gappy) return In::minus_or(query, stored, fallback);
  return query != stored ? fallback : Cells{};
}
