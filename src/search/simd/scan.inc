// The filter: the keys from a tile of queries to a box, and to the points of a leaf.

using Kind = Stage::Kind;

// The arithmetic of a key, in floats.
template <bool squared>
struct InFloats {
  using Source = Column;
  using Cells = Floats;
  using Sums = Floats;

  ODX_INLINE static Floats spread(float word) { return splat(word); }
  template <Kind kind>
  ODX_INLINE static Floats add(Floats query, Floats stored, Floats fallback, Floats sum) {
    if constexpr (kind == Kind::categorical) {
      return query != stored ? sum + (squared ? fallback * fallback : fallback) : sum;
    } else {
      const Floats apart = kind == Kind::gappy ? or_else(query - stored, fallback) : query - stored;
      return squared ? fused(apart, apart, sum) : sum + magnitude(apart);
    }
  }
  ODX_INLINE static Floats to_keys(Floats sums, float /*unit*/) { return sums; }
};

// The same in 16 bits, two axes at a time. `Pairs` is Shorts, named late so that an instruction
// set that does not narrow need not have its operations.
template <bool squared, class Pairs>
struct InSteps {
  using Source = PairColumn;
  using Cells = Pairs;
  using Sums = Ints;

  ODX_INLINE static Pairs spread(int32_t word) { return as<Pairs>(splat(word)); }
  template <Kind kind>
  ODX_INLINE static Ints add(Pairs query, Pairs stored, Pairs fallback, Ints sum) {
    Pairs apart;
    if constexpr (kind == Kind::categorical) {
      apart = query != stored ? fallback : Pairs{};
    } else {
      apart = as<Pairs>(as<WrappingShorts>(query) - as<WrappingShorts>(stored));
      if constexpr (kind == Kind::gappy) {
        apart = stored == narrow_missing ? fallback : (query == narrow_missing ? Pairs{} : apart);
      }
    }
    if constexpr (squared) return add_pair_products(apart, apart, sum);
    return add_pair_products(kind == Kind::categorical ? apart : magnitude(apart), Pairs{} + 1,
                             sum);
  }
  ODX_INLINE static Floats to_keys(Ints sums, float unit) {
    return __builtin_convertvector(sums, Floats) * unit;
  }
};

// The columns of one stage.
template <class Source>
struct Operands {
  const Source* queries;
  const Source* fallbacks;
  const Source* stored;
  size_t count;
  float unit;  // of a sum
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
ODX_INLINE uint32_t* run_block(const Operands<typename In::Source>& operands, Tile& tile,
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
        const auto query = In::spread(operands.queries[j][lanes[q]]);
        const auto fallback =
            kind == Kind::complete ? query : In::spread(operands.fallbacks[j][lanes[q]]);
        ODX_UNROLL
        for (size_t v = 0; v < vectors; ++v) {
          const auto stored =
              load<typename In::Cells>(&operands.stored[j][first + v * float_lanes]);
          auto& sum = sums[q * vectors + v];
          sum = In::template add<kind>(query, stored, fallback, sum);
        }
      }
    } while (++j < operands.count);
    ODX_UNROLL
    for (size_t q = 0; q < together; ++q) {
      ODX_UNROLL
      for (size_t v = 0; v < vectors; ++v) {
        float* place = &tile.keys[lanes[q]][first + v * float_lanes];
        Floats keys = In::to_keys(sums[q * vectors + v], operands.unit);
        if (!operands.opens) keys += load<Floats>(place);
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
void run_stage(const Operands<typename In::Source> operands, Tile& tile, Runners& runners) {
  constexpr size_t together = 4;
  uint32_t* kept = runners.lanes.data();
  const uint32_t* next = kept;
  const uint32_t* end = next + runners.count;
  for (; next + together <= end; next += together) {
    kept = run_block<In, kind, together>(operands, tile, next, kept);
  }
  for (; next < end; ++next) kept = run_block<In, kind, 1>(operands, tile, next, kept);
  runners.count = static_cast<size_t>(kept - runners.lanes.data());
}

template <class In>
ODX_INLINE void run_stage_of(Kind kind, const Operands<typename In::Source>& operands, Tile& tile,
                             Runners& runners) {
  if (kind == Kind::complete) return run_stage<In, Kind::complete>(operands, tile, runners);
  if (kind == Kind::gappy) return run_stage<In, Kind::gappy>(operands, tile, runners);
  return run_stage<In, Kind::categorical>(operands, tile, runners);
}

// Appends the points whose keys are within the limit.
ODX_INLINE void shortlist(const Leaf& leaf, const Column& keys, float limit, Shortlist& list) {
  Lanes allowed = leaf.used;
  if (list.owner >= 0 && leaf.owners != nullptr) {
    ODX_UNROLL
    for (size_t lane = 0; lane < tile_width; lane += float_lanes) {
      allowed &= ~(Lanes{lanes_equal(load<Ints>(leaf.owners + lane), splat(list.owner))} << lane);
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

template <bool squared, bool in_steps>
Lanes scan_as(const Layout& layout, Tile& tile, const Leaf& leaf, Lanes queries) {
  Runners runners;
  list_lanes(queries, runners);
  const bool has_gaps = tile.has_gaps || leaf.has_gaps;
  for (const Stage& stage : layout.stages) {
    const Kind kind = stage.kind == Kind::gappy && !has_gaps ? Kind::complete : stage.kind;
    const bool opens = &stage == layout.stages.data();
    if constexpr (in_steps) {
      const size_t first = stage.first_pair;
      run_stage_of<InSteps<squared, Shorts>>(
          kind,
          {&tile.narrow_values[first], &tile.narrow_fallbacks[first], leaf.narrow_values + first,
           (stage.count + 1) / 2, squared ? layout.step * layout.step : layout.step, opens},
          tile, runners);
    } else {
      const size_t first = stage.first;
      run_stage_of<InFloats<squared>>(
          kind,
          {tile.values + first, &tile.fallbacks[first], leaf.values + first, stage.count, 1, opens},
          tile, runners);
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

Lanes scan_leaf(const Layout& layout, Tile& tile, const Leaf& leaf, Lanes queries) {
  const bool squared = layout.metric == Metric::euclidean;
  const Lanes in_steps = leaf.narrow_values == nullptr ? 0 : queries & tile.narrow;
  const Lanes in_floats = queries & ~in_steps;
  Lanes due = 0;
  if (in_steps != 0) {
    due |=
        (squared ? scan_as<true, narrows> : scan_as<false, narrows>)(layout, tile, leaf, in_steps);
  }
  if (in_floats != 0) {
    due |= (squared ? scan_as<true, false> : scan_as<false, false>)(layout, tile, leaf, in_floats);
  }
  return due;
}

// No row in the box differs from the queries by less along this axis.
template <Kind kind>
ODX_INLINE Floats least_difference(const float* queries, const float* fallbacks, Extent extent) {
  const auto query = load<Floats>(queries);
  if constexpr (kind == Kind::complete) {
    return query - lesser(greater(query, splat(extent.low)), splat(extent.high));
  }
  const Floats outside = greater(greater(extent.low - query, query - extent.high), Floats{});
  const auto fallback = load<Floats>(fallbacks);
  if constexpr (kind == Kind::gappy) return lesser(outside, fallback + extent.gap_bar);
  return outside > 0 ? fallback : Floats{};
}

template <bool squared, Kind kind, size_t vectors>
ODX_INLINE void add_box_stage(const Stage& stage, const Tile& tile, const Extent* box, size_t first,
                              std::array<Floats, vectors>& sums) {
  for (size_t j = stage.first; j < stage.first + stage.count; ++j) {
    ODX_UNROLL
    for (size_t v = 0; v < vectors; ++v) {
      const size_t lane = first + v * float_lanes;
      const Floats apart =
          least_difference<kind>(&tile.values[j][lane], &tile.fallbacks[j][lane], box[j]);
      sums[v] = squared ? fused(apart, apart, sums[v]) : sums[v] + magnitude(apart);
    }
  }
}

template <bool squared, size_t vectors>
Lanes reach_box_as(const Layout& layout, const Tile& tile, const Extent* box, int32_t node) {
  Lanes reached = 0;
  for (size_t first = 0; first < tile.count; first += vectors * float_lanes) {
    std::array<Floats, vectors> sums;
    ODX_UNROLL
    for (size_t v = 0; v < vectors; ++v) sums[v] = Floats{};
    for (const Stage& stage : layout.stages) {
      if (!stage.boxed) continue;
      if (stage.kind == Kind::categorical) {
        add_box_stage<squared, Kind::categorical>(stage, tile, box, first, sums);
      } else if (stage.kind == Kind::gappy && (tile.has_gaps || layout.stored_gaps)) {
        add_box_stage<squared, Kind::gappy>(stage, tile, box, first, sums);
      } else {
        add_box_stage<squared, Kind::complete>(stage, tile, box, first, sums);
      }
    }
    ODX_UNROLL
    for (size_t v = 0; v < vectors; ++v) {
      const size_t lane = first + v * float_lanes;
      const unsigned near = lanes_at_most(sums[v], load<Floats>(&tile.limits[lane]));
      reached |= Lanes{near & ~lanes_equal(load<Ints>(&tile.done[lane]), splat(node))} << lane;
    }
  }
  return reached;
}

Lanes reach_box(const Layout& layout, const Tile& tile, const Extent* box, int32_t node) {
  const bool squared = layout.metric == Metric::euclidean;
  if (tile.count <= float_lanes) {
    return (squared ? reach_box_as<true, 1> : reach_box_as<false, 1>)(layout, tile, box, node);
  }
  return (squared ? reach_box_as<true, 4> : reach_box_as<false, 4>)(layout, tile, box, node);
}
