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

using Pivots = std::array<int32_t, pivot_count>;

// Keys from four places in the list, which suit any spread of keys.
ODX_INLINE void sample_pivots(const float* keys, size_t count, Pivots& pivots) {
  const size_t last_run = std::max<size_t>(count, 4) - 4;
  ODX_UNROLL
  for (size_t run = 0; run < 4; ++run) {
    std::memcpy(&pivots[4 * run], keys + last_run * run / 3, 4 * sizeof(float));
  }
}

// The least of every 16th key, from each start.
ODX_INLINE void least_pivots(const float* keys, size_t count, Pivots& pivots) {
  ODX_UNROLL
  for (size_t first = 0; first < pivot_count; first += float_lanes) {
    auto least = load<Floats>(keys + first);
    for (size_t i = first + pivot_count; i < count; i += pivot_count) {
      const Ints is_key = lane_numbers() < static_cast<int32_t>(count - i);
      least = lesser(least, is_key ? load<Floats>(keys + i) : least);
    }
    store(&pivots[first], least);
  }
}

// The `wanted`-th least of as many keys as `vectors` hold, each of which is tried as a pivot.
template <size_t vectors>
ODX_INLINE float select_key(float* keys, size_t count, size_t wanted) {
  std::array<Ints, vectors> pivots;
  std::array<Ints, 2 * vectors> above;
  ODX_UNROLL
  for (size_t v = 0; v < vectors; ++v) {
    const Ints is_key = lane_numbers() < static_cast<int32_t>(count - v * float_lanes);
    pivots[v] = is_key ? load<Ints>(keys + v * float_lanes) : Ints{};
    above[2 * v] = above[2 * v + 1] = Ints{};
  }
  store(keys + count, Floats{});
  size_t seen = 0;
  do {
    ODX_UNROLL
    for (size_t i = 0; i < 2 * keys_a_turn; ++i) {
      const Ints key = splat(load<int32_t>(keys + seen + i));
      ODX_UNROLL
      for (size_t v = 0; v < vectors; ++v)
        above[2 * v + i % 2] = count_above(key, pivots[v], above[2 * v + i % 2]);
    }
  } while ((seen += 2 * keys_a_turn) < count);
  Floats least = splat(infinity);
  ODX_UNROLL
  for (size_t v = 0; v < vectors; ++v) {
    const Ints enough = above[2 * v] + above[2 * v + 1] <= static_cast<int32_t>(count - wanted);
    least = lesser(least, enough ? as<Floats>(pivots[v]) : least);
  }
  return least_lane(least);
}

float bound_keys(Shortlist& list, size_t wanted) {
  if (list.size < wanted) return infinity;
  if constexpr (float_lanes >= 2 * keys_a_turn) {
    if (list.size <= 2 * float_lanes) return select_key<2>(list.keys.data(), list.size, wanted);
  }
  float* keys = list.keys.data();
  // To find a few of many keys, it is enough to look at 16 low ones.
  const bool few = wanted <= 12 && list.size >= 3 * pivot_count;
  Pivots pivots;
  if (few) {
    least_pivots(keys, list.size, pivots);
  } else {
    store(keys + list.size, splat(infinity));
    sample_pivots(keys, list.size, pivots);
  }
  std::array<int32_t, pivot_count> counts;
  count_at_most(few ? static_cast<void*>(pivots.data()) : keys, few ? pivot_count : list.size,
                pivots.data(), counts.data());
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
  size_t kept = 0;
  for (size_t i = 0; i < size; i += float_lanes) {
    const auto some = load<Floats>(keys + i);
    const unsigned listed = (1U << std::min(size - i, float_lanes)) - 1;
    const unsigned lanes = lanes_at_most(some, splat(limit)) & listed;
    store(keys + kept, packed(as<Ints>(some), lanes));
    store(points + kept, packed(load<Ints>(points + i), lanes));
    kept += lane_count(lanes);
  }
  list.size = kept;
}

constexpr size_t most_ordered = 16 * float_lanes;

void order_roughly(const double* distances, size_t count, int32_t* places) {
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

constexpr size_t most_ordered_exactly = 16;

void order_exactly(const double* distances, const uint32_t* points, size_t count, int32_t* places) {
  constexpr size_t vectors = most_ordered_exactly / double_lanes;
  std::array<Doubles, vectors> own_distances;
  std::array<Doubles, vectors> own_points;
  std::array<Doubles, vectors> place;
  ODX_UNROLL
  for (size_t v = 0; v < vectors; ++v) {
    own_distances[v] = load<Doubles>(distances + v * double_lanes);
    own_points[v] = __builtin_convertvector(load<HalfInts>(points + v * double_lanes), Doubles);
    place[v] = splat(1.0);
  }
  for (size_t i = 0; i < count; ++i) {
    const Doubles distance = splat(distances[i]);
    const Doubles point = splat(static_cast<double>(points[i]));
    ODX_UNROLL
    for (size_t v = 0; v < vectors; ++v) {
      // Doubles of no sign are ordered as their bits are, so this turns < into <= .
      const auto bits = as<Longs>(own_distances[v]);
      const Longs bar = point < own_points[v] ? bits + 1 : bits;
      place[v] = as<Longs>(distance) < bar ? place[v] + 1 : place[v];
    }
  }
  ODX_UNROLL
  for (size_t v = 0; v < vectors; ++v)
    store(places + v * double_lanes, __builtin_convertvector(place[v], HalfInts));
}

bool order(const double* distances, const uint32_t* points, size_t count, int32_t* places) {
  // Without wide vectors, the rough order and its repair are quicker.
  if (double_lanes > 2 && count <= most_ordered_exactly) {
    order_exactly(distances, points, count, places);
    return true;
  }
  order_roughly(distances, count, places);
  return false;
}
