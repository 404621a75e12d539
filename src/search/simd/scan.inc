// The keys from a tile of queries to the points of a leaf.

// What one stage of a scan reads.
template <class Word>
struct Pass : Operands<Word> {
  const Across<Word>* stored;
  bool opens;  // whether the keys start here
};

// Some lanes of a tile, as a list.
struct Runners {
  std::array<uint32_t, tile_width> lanes;
  size_t count = 0;
};

// Adds a stage to the keys of the next `together` runners, and moves those that still have a key
// within their limit to `kept`, which is not ahead of `next`.
template <class In, Kind kind, size_t together>
ODX_INLINE uint32_t* run_block(const Pass<typename In::Word>& pass, Tile& tile,
                               const uint32_t* next, uint32_t* kept) {
  constexpr size_t vectors = together == 1 ? 4 : block_vectors;
  std::array<size_t, together> lanes;
  std::array<Floats, together> least;
  ODX_UNROLL
  for (size_t q = 0; q < together; ++q) {
    lanes[q] = next[q];
    least[q] = splat(infinity);
  }
  for (size_t first = 0; first < tile_width; first += vectors * float_lanes) {
    std::array<typename In::Sums, together * vectors> sums;
    ODX_UNROLL
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = typename In::Sums{};
    size_t j = 0;
    do {
      ODX_UNROLL
      for (size_t q = 0; q < together; ++q) {
        const auto query = In::spread(pass.queries[j][lanes[q]]);
        const auto fallback =
            kind == Kind::complete ? query : In::spread(pass.fallbacks[j][lanes[q]]);
        ODX_UNROLL
        for (size_t v = 0; v < vectors; ++v) {
          const auto stored = load<typename In::Cells>(&pass.stored[j][first + v * float_lanes]);
          auto& sum = sums[q * vectors + v];
          sum = In::add(difference<In, kind>(query, stored, fallback), sum);
        }
      }
    } while (++j < pass.count);
    ODX_UNROLL
    for (size_t q = 0; q < together; ++q) {
      ODX_UNROLL
      for (size_t v = 0; v < vectors; ++v) {
        float* place = &tile.keys[lanes[q]][first + v * float_lanes];
        Floats keys = In::to_keys(sums[q * vectors + v], pass.unit);
        if (!pass.opens) keys += load<Floats>(place);
        store(place, keys);
        least[q] = lesser(least[q], keys);
      }
    }
  }
  ODX_UNROLL
  for (size_t q = 0; q < together; ++q) {
    *kept = static_cast<uint32_t>(lanes[q]);
    kept += lanes_at_most(least[q], splat(tile.limits[lanes[q]])) != 0 ? 1 : 0;
  }
  return kept;
}

template <class In, Kind kind>
void run_stage(const Pass<typename In::Word> pass, Tile& tile, Runners& runners) {
  constexpr size_t together = 4;
  uint32_t* kept = runners.lanes.data();
  const uint32_t* next = kept;
  const uint32_t* end = next + runners.count;
  for (; next + together <= end; next += together) {
    kept = run_block<In, kind, together>(pass, tile, next, kept);
  }
  for (; next < end; ++next) kept = run_block<In, kind, 1>(pass, tile, next, kept);
  runners.count = static_cast<size_t>(kept - runners.lanes.data());
}

// Appends the points whose keys are within the limit.
ODX_INLINE void shortlist(const Leaf& leaf, const Column& keys, float limit, Shortlist& list) {
  Lanes allowed = leaf.used;
  if (list.patient >= 0 && leaf.patients != nullptr) {
    ODX_UNROLL
    for (size_t lane = 0; lane < tile_width; lane += float_lanes) {
      allowed &=
          ~(Lanes{lanes_equal(load<Ints>(leaf.patients + lane), splat(list.patient))} << lane);
    }
  }
  float* to_keys = list.keys.data();
  uint32_t* to_points = list.points.data();
  const uint32_t* points = leaf.points;
  size_t size = list.size;
  ODX_UNROLL
  for (size_t lane = 0; lane < tile_width; lane += float_lanes) {
    const auto some = load<Floats>(&keys[lane]);
    const unsigned lanes =
        lanes_at_most(some, splat(limit)) & static_cast<unsigned>(allowed >> lane);
    store(to_keys + size, packed(as<Ints>(some), lanes));
    store(to_points + size, packed(load<Ints>(points + lane), lanes));
    size += lane_count(lanes);
  }
  list.size = size;
}

ODX_INLINE void list_lanes(Lanes lanes, Runners& runners) {
  Ints numbers = lane_numbers();
  ODX_UNROLL
  for (size_t first = 0; first < tile_width; first += float_lanes) {
    const unsigned some = static_cast<unsigned>(lanes >> first) & all_float_lanes;
    store(&runners.lanes[runners.count], packed(numbers, some));
    runners.count += lane_count(some);
    numbers += static_cast<int32_t>(float_lanes);
  }
}

template <class In>
Lanes scan_as(const Layout& layout, Tile& tile, const Leaf& leaf,
              const Across<typename In::Word>* stored, Lanes queries) {
  Runners runners;
  list_lanes(queries, runners);
  for (const Stage& stage : layout.stages) {
    const auto operands = In::operands(layout, tile, stage);
    const Pass<typename In::Word> pass = {operands, stored + operands.first,
                                          &stage == layout.stages.data()};
    if (stage.kind == Kind::categorical) {
      run_stage<In, Kind::categorical>(pass, tile, runners);
    } else if (stage.kind == Kind::gappy && (tile.has_gaps || leaf.has_gaps)) {
      run_stage<In, Kind::gappy>(pass, tile, runners);
    } else {
      run_stage<In, Kind::complete>(pass, tile, runners);
    }
    if (runners.count == 0) return 0;
  }
  Lanes due = 0;
  for (size_t i = 0; i < runners.count; ++i) {
    const size_t lane = runners.lanes[i];
    Shortlist& list = tile.lists[lane];
    shortlist(leaf, tile.keys[lane], tile.limits[lane], list);
    due |= static_cast<Lanes>(list.size >= list.due) << lane;
  }
  return due;
}

template <bool squared>
Lanes scan_under(const Layout& layout, Tile& tile, const Leaf& leaf, Lanes queries) {
  Lanes due = 0;
  if constexpr (narrows) {
    if (leaf.narrow_values != nullptr && (queries & tile.narrow) != 0) {
      due = scan_as<InSteps<squared, Shorts>>(layout, tile, leaf, leaf.narrow_values,
                                              queries & tile.narrow);
      queries &= ~tile.narrow;
    }
  }
  return queries == 0 ? due
                      : due | scan_as<InFloats<squared>>(layout, tile, leaf, leaf.values, queries);
}

Lanes scan_leaf(const Layout& layout, Tile& tile, const Leaf& leaf, Lanes queries) {
  if (layout.metric == Metric::euclidean) return scan_under<true>(layout, tile, leaf, queries);
  return scan_under<false>(layout, tile, leaf, queries);
}
