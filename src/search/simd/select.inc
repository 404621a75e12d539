// Selecting and sorting by counting, which has no branch to mispredict.

constexpr size_t pivot_count = widest_vector;
constexpr size_t pivot_vectors = pivot_count / float_lanes;
constexpr size_t keys_a_turn = 4;

// For each of 16 pivots, how many keys are at most that. Keys are 32-bit integers, or floats of no
// sign, which compare alike. They are padded to whole turns with keys above every pivot.
ODX_INLINE void count_at_most(const void* keys, size_t count, const int32_t* pivots,
                              int32_t* counts) {
  constexpr size_t chains = keys_a_turn / pivot_vectors;
  std::array<Ints, keys_a_turn> above{};
  size_t seen = 0;
  for (; seen < count; seen += keys_a_turn) {
    ODX_UNROLL
    for (size_t i = 0; i < keys_a_turn; ++i) {
      const Ints key = splat(load<int32_t>(static_cast<const int32_t*>(keys) + seen + i));
      ODX_UNROLL
      for (size_t v = 0; v < pivot_vectors; ++v) {
        Ints& chain = above[v * chains + i % chains];
        chain = count_above(key, load<Ints>(pivots + v * float_lanes), chain);
      }
    }
  }
  ODX_UNROLL
  for (size_t v = 0; v < pivot_vectors; ++v) {
    Ints rest = splat(static_cast<int32_t>(seen));
    ODX_UNROLL
    for (size_t i = 0; i < chains; ++i) rest -= above[v * chains + i];
    store(counts + v * float_lanes, rest);
  }
}

// The pivots are keys from four places in the list, so they suit any spread of keys.
float bound_keys(Shortlist& list, size_t wanted) {
  if (list.size < wanted) return infinity;
  float* keys = list.keys.data();
  store(keys + list.size, splat(infinity));
  const size_t last_run = std::max<size_t>(list.size, 4) - 4;
  std::array<int32_t, pivot_count> pivots;
  ODX_UNROLL
  for (size_t run = 0; run < 4; ++run) {
    std::memcpy(&pivots[4 * run], keys + last_run * run / 3, 4 * sizeof(float));
  }
  std::array<int32_t, pivot_count> counts;
  count_at_most(keys, list.size, pivots.data(), counts.data());
  Floats least = splat(infinity);
  ODX_UNROLL
  for (size_t i = 0; i < pivot_count; i += float_lanes) {
    const Ints enough = load<Ints>(&counts[i]) >= static_cast<int32_t>(wanted);
    least = lesser(least, enough ? load<Floats>(&pivots[i]) : least);
  }
  return least_lane(least);
}

void drop_keys_above(Shortlist& list, float limit) {
  float* keys = list.keys.data();
  uint32_t* points = list.points.data();
  const size_t size = list.size;
  store(keys + size, splat(infinity));
  store(points + size, Ints{});
  size_t kept = 0;
  for (size_t i = 0; i < size; i += float_lanes) {
    const auto some = load<Floats>(keys + i);
    const unsigned lanes = lanes_at_most(some, splat(limit));
    store(keys + kept, packed(as<Ints>(some), lanes));
    store(points + kept, packed(load<Ints>(points + i), lanes));
    kept += lane_count(lanes);
  }
  list.size = kept;
}

constexpr size_t most_ordered = 64 * float_lanes;

void order(const double* distances, size_t count, int32_t* places) {
  double farthest = std::numeric_limits<double>::min() * INT32_MAX;
  for (size_t i = 0; i < count; ++i) farthest = std::max(farthest, distances[i]);
  // A key is the distance in fixed point, then the position, which makes it unique.
  const int position_bits = 32 - __builtin_clz(static_cast<unsigned>(count) | 1U);
  const auto top = static_cast<double>((INT32_MAX >> position_bits) - 1);
  const double scale = top / farthest;
  std::array<int32_t, most_ordered + 2 * widest_vector> keys;
  const Ints numbers = lane_numbers();
  const auto positions = load<HalfInts>(&numbers);
  for (size_t i = 0; i < count; i += double_lanes) {
    const Doubles scaled = load<Doubles>(distances + i) * scale;
    const auto fixed = __builtin_convertvector(scaled < top ? scaled : splat(top), HalfInts);
    store(&keys[i], fixed << position_bits | (positions + static_cast<int32_t>(i)));
  }
  ODX_UNROLL
  for (size_t i = 0; i < pivot_count; i += float_lanes) store(&keys[count + i], splat(INT32_MAX));
  for (size_t i = 0; i < count; i += pivot_count) {
    count_at_most(keys.data(), count, &keys[i], places + i);
  }
}
