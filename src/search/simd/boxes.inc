// The keys from a tile of queries to a box.

// No row in the box differs from the queries by less along this axis.
template <class In, Kind kind, class Word>
ODX_INLINE typename In::Cells least_difference(const Word* queries, const Word* fallbacks,
                                               const Extent<Word>& extent) {
  using Cells = typename In::Cells;
  const auto query = load<Cells>(queries);
  const Cells nearest = In::least(In::most(query, In::spread(extent.low)), In::spread(extent.high));
  if constexpr (kind == Kind::complete) return In::minus(query, nearest);
  const auto fallback = load<Cells>(fallbacks);
  if constexpr (kind == Kind::categorical) return query != nearest ? fallback : Cells{};
  return In::least(magnitude(In::minus_or(query, nearest, Cells{})),
                   In::most(fallback, In::spread(extent.gap_bar)));
}

template <class In, Kind kind, size_t vectors, class Word>
ODX_INLINE void add_box_stage(const Operands<Word>& operands, const Extent<Word>* box, size_t first,
                              std::array<typename In::Sums, vectors>& sums) {
  for (size_t j = 0; j < operands.count; ++j) {
    ODX_UNROLL
    for (size_t v = 0; v < vectors; ++v) {
      const size_t lane = first + v * float_lanes;
      const auto apart = least_difference<In, kind>(
          &operands.queries[j][lane], &operands.fallbacks[j][lane], box[operands.first + j]);
      sums[v] = In::add(apart, sums[v]);
    }
  }
}

// A sum in 16 bits may overflow here, which can only make the box look nearer.
template <class In, size_t vectors>
Lanes reach_box_in(const Layout& layout, const Tile& tile, const Extent<typename In::Word>* box,
                   int32_t node) {
  const bool has_gaps = tile.has_gaps || layout.stored_gaps;
  const float unit = In::operands(layout, tile, layout.stages.front()).unit;
  Lanes reached = 0;
  for (size_t first = 0; first < tile.count; first += vectors * float_lanes) {
    std::array<typename In::Sums, vectors> sums;
    ODX_UNROLL
    for (size_t v = 0; v < vectors; ++v) sums[v] = typename In::Sums{};
    for (const Stage& stage : layout.boxed_stages) {
      const auto operands = In::operands(layout, tile, stage);
      if (stage.kind == Kind::categorical) {
        add_box_stage<In, Kind::categorical, vectors>(operands, box, first, sums);
      } else if (stage.kind == Kind::gappy && has_gaps) {
        add_box_stage<In, Kind::gappy, vectors>(operands, box, first, sums);
      } else {
        add_box_stage<In, Kind::complete, vectors>(operands, box, first, sums);
      }
    }
    ODX_UNROLL
    for (size_t v = 0; v < vectors; ++v) {
      const size_t lane = first + v * float_lanes;
      const unsigned near =
          lanes_at_most(In::to_keys(sums[v], unit), load<Floats>(&tile.limits[lane]));
      reached |= Lanes{near & ~lanes_equal(load<Ints>(&tile.done[lane]), splat(node))} << lane;
    }
  }
  return reached;
}

template <class In>
ODX_INLINE Lanes reach_box_as(const Layout& layout, const Tile& tile,
                              const Extent<typename In::Word>* box, int32_t node) {
  if (tile.count <= float_lanes) return reach_box_in<In, 1>(layout, tile, box, node);
  return reach_box_in<In, 4>(layout, tile, box, node);
}

template <bool squared>
Lanes reach_box_under(const Layout& layout, const Tile& tile, const Box& box, Lanes queries) {
  if constexpr (narrows) {
    if ((queries & ~tile.narrow) == 0) {
      return queries &
             reach_box_as<InSteps<squared, Shorts>>(layout, tile, box.narrow_extents, box.node);
    }
  }
  return queries & reach_box_as<InFloats<squared>>(layout, tile, box.extents, box.node);
}

Lanes reach_box(const Layout& layout, const Tile& tile, const Box& box, Lanes queries) {
  if (layout.metric == Metric::euclidean) return reach_box_under<true>(layout, tile, box, queries);
  return reach_box_under<false>(layout, tile, box, queries);
}
