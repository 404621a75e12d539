// Distances and their parts in double precision, with the same bits on every instruction set.

inline bool has_gap(const double* cells, size_t count) {
  bool any = false;
  size_t first = 0;
  for (; first + double_lanes <= count; first += double_lanes)
    any |= any_missing(load<Doubles>(cells + first));
  return any || (first < count && any_missing(load_first(cells + first, count - first)));
}

// One vector of a query's axes: Axis::difference for all of them at once.
class QuerySlice {
 public:
  ODX_INLINE QuerySlice(const PointSet& point_set, const double* query, size_t first)
      : first_(first),
        count_(std::min(double_lanes, point_set.rows->columns() - first)),
        values_(load_first(query + first, count_)),
        plain_(!any_missing(values_ + load<Doubles>(&point_set.irregular[first]))) {
    if (plain_) return;
    bars_ = load<Doubles>(&point_set.bars[first]);
    const auto gaps = load<Doubles>(&point_set.gaps[first]);
    const Doubles off = values_ - load<Doubles>(&point_set.fills[first]);
    const Doubles to_gap = root(rounded_product(off, off) + rounded_product(gaps, gaps));
    fallbacks_ = where_observed(bars_ > 0 ? to_gap : gaps, Doubles{});
  }

  ODX_INLINE size_t count() const { return count_; }
  // Whether subtraction gives every difference.
  ODX_INLINE bool is_plain() const { return plain_; }
  ODX_INLINE bool has_gaps() const { return !plain_ && any_missing(values_); }
  ODX_INLINE Doubles where_observed(Doubles observed, Doubles missing) const {
    return values_ <= std::numeric_limits<double>::infinity() ? observed : missing;
  }
  template <bool plain>
  ODX_INLINE Doubles differences(const double* stored) const {
    const Doubles apart = magnitude(values_ - load_first(stored + first_, count_));
    if constexpr (plain) return apart;
    return apart <= bars_ ? apart : fallbacks_;
  }

 private:
  size_t first_;
  size_t count_;
  Doubles values_;
  bool plain_;
  Doubles bars_{};
  Doubles fallbacks_{};
};

constexpr size_t measured_together = 32;
constexpr size_t vectors_of_lanes = exact_lanes / double_lanes;
using LaneSums = std::array<std::array<Doubles, measured_together>, vectors_of_lanes>;

template <bool squared>
ODX_INLINE Doubles part_of(Doubles apart) {
  return squared ? rounded_product(apart, apart) : magnitude(apart);
}

template <bool squared, bool plain>
ODX_INLINE void add_slice(const QuerySlice& slice, const double* const* rows, size_t count,
                          bool opens, Doubles* sums) {
  for (size_t group = 0; group < count; group += rows_a_turn) {
    ODX_UNROLL
    for (size_t i = 0; i < rows_a_turn; ++i) {
      const Doubles apart = slice.differences<plain>(rows[group + i]);
      const Doubles part = squared ? rounded_product(apart, apart) : apart;
      sums[group + i] = opens ? part : sums[group + i] + part;
    }
  }
}

template <bool squared>
void measure_some(const PointSet& point_set, const double* query, const uint32_t* rows,
                  size_t count, double* distances) {
  const size_t axes = point_set.rows->columns();
  const double* cells = point_set.rows->data();
  std::array<const double*, measured_together> stored;
  size_t padded = 0;
  for (; padded < count; padded += rows_a_turn) {
    ODX_UNROLL
    for (size_t i = 0; i < rows_a_turn; ++i) stored[padded + i] = cells + rows[padded + i] * axes;
  }
  LaneSums sums;
  bool has_gaps = false;
  size_t slices = 0;
  for (; slices * double_lanes < axes; ++slices) {
    const QuerySlice slice(point_set, query, slices * double_lanes);
    has_gaps |= slice.has_gaps();
    Doubles* into = sums[slices % vectors_of_lanes].data();
    if (!slice.is_plain()) {
      add_slice<squared, false>(slice, stored.data(), padded, slices < vectors_of_lanes, into);
    } else if (slices < vectors_of_lanes) {
      add_slice<squared, true>(slice, stored.data(), padded, true, into);
    } else {
      add_slice<squared, true>(slice, stored.data(), padded, false, into);
    }
  }
  if (padded % double_lanes != 0) {
    ODX_UNROLL
    for (size_t i = 0; i < rows_a_turn; ++i) sums[0][padded + i] = Doubles{};
  }
  if (slices == 0) sums[0].fill(Doubles{});
  for (size_t half = vectors_of_lanes / 2; half > 0; half /= 2) {
    for (size_t lower = 0; lower < half && lower + half < slices; ++lower) {
      for (size_t i = 0; i < padded; ++i) sums[lower][i] += sums[lower + half][i];
    }
  }
  const double stretch = has_gaps ? point_set.space->stretch(query) : 1;
  for (size_t i = 0; i < padded; i += double_lanes) {
    const Doubles totals = fold_each(&sums[0][i]);
    store(distances + i, (squared ? root(totals) : totals) * stretch);
  }
}

// The distances to `together` rows, when subtraction gives every difference. The sums stay in
// registers.
template <bool squared, size_t together>
ODX_INLINE Doubles plain_distances(const double* query, const double* cells, size_t axes,
                                   const uint32_t* rows) {
  std::array<const double*, together> stored;
  ODX_UNROLL
  for (size_t i = 0; i < together; ++i) stored[i] = cells + rows[i] * axes;
  std::array<Doubles, exact_lanes> sums;  // row i has those at i, i + double_lanes, and so on
  ODX_UNROLL
  for (size_t i = 0; i < exact_lanes; ++i) sums[i] = Doubles{};
  size_t first = 0;
  for (; first + exact_lanes <= axes; first += exact_lanes) {
    ODX_UNROLL
    for (size_t v = 0; v < vectors_of_lanes; ++v) {
      const size_t j = first + v * double_lanes;
      const auto own = load<Doubles>(query + j);
      ODX_UNROLL
      for (size_t i = 0; i < together; ++i)
        sums[v * double_lanes + i] += part_of<squared>(own - load<Doubles>(stored[i] + j));
    }
  }
  ODX_UNROLL
  for (size_t v = 0; v < vectors_of_lanes; ++v) {
    const size_t j = first + v * double_lanes;
    if (j >= axes) break;
    const size_t left = std::min(double_lanes, axes - j);
    const Doubles own = load_first(query + j, left);
    ODX_UNROLL
    for (size_t i = 0; i < together; ++i)
      sums[v * double_lanes + i] += part_of<squared>(own - load_first(stored[i] + j, left));
  }
  ODX_UNROLL
  for (size_t half = exact_lanes / 2; half >= double_lanes; half /= 2) {
    ODX_UNROLL
    for (size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  const Doubles totals = fold_each(sums.data());
  return squared ? root(totals) : totals;
}

template <bool squared>
void measure_plain(const Matrix& stored, const double* query, const uint32_t* rows, size_t count,
                   double* distances) {
  const double* cells = stored.data();
  const size_t axes = stored.columns();
  // Long rows take more time than a mispredicted branch.
  const size_t spare = double_lanes > rows_a_turn && axes > 3 * exact_lanes ? rows_a_turn : 0;
  size_t i = 0;
  for (; i + spare < count; i += double_lanes)
    store(distances + i, plain_distances<squared, double_lanes>(query, cells, axes, rows + i));
  if constexpr (double_lanes > rows_a_turn) {
    if (i < count)
      store(distances + i, plain_distances<squared, rows_a_turn>(query, cells, axes, rows + i));
  }
}

void measure(const PointSet& point_set, const double* query, const uint32_t* rows, size_t count,
             double* distances) {
  const Matrix& stored = *point_set.rows;
  if (point_set.is_all_regular && !has_gap(query, stored.columns())) {
    if (point_set.space->metric == Metric::euclidean)
      return measure_plain<true>(stored, query, rows, count, distances);
    return measure_plain<false>(stored, query, rows, count, distances);
  }
  const auto some =
      point_set.space->metric == Metric::euclidean ? measure_some<true> : measure_some<false>;
  for (size_t first = 0; first < count; first += measured_together) {
    some(point_set, query, rows + first, std::min(measured_together, count - first),
         distances + first);
  }
}

constexpr size_t attributed_together = 128;

// The neighbours of one attribution.
struct Terms {
  const double* const* stored;
  const double* shares;
  const double* factors;  // of a difference, or of its square, in a contribution
  size_t count;
};

template <bool squared, bool plain>
ODX_INLINE void add_parts(const QuerySlice& slice, const Terms& terms, Doubles& deviations,
                          Doubles& parts) {
  for (size_t i = 0; i < terms.count; ++i) {
    const Doubles apart = slice.differences<plain>(terms.stored[i]);
    deviations += rounded_product(apart, splat(terms.shares[i]));
    parts += rounded_product(squared ? apart * apart : apart, splat(terms.factors[i]));
  }
}

// With no mask, since what a masked store wrote cannot be read until all earlier stores are done.
ODX_INLINE void store_some(double* to, Doubles values, size_t count) {
  if (count == double_lanes) return store(to, values);
  std::array<double, double_lanes> cells;
  store(cells.data(), values);
  ODX_UNROLL
  for (size_t i = 0; i + 2 < double_lanes; i += 2) {
    if (i + 2 <= count) std::memcpy(to + i, &cells[i], 2 * sizeof(double));
  }
  if (count % 2 != 0) to[count - 1] = cells[count - 1];
}

// Adds the parts of at most attributed_together neighbours, or writes them if `opens`.
template <bool squared>
void attribute_some(const PointSet& point_set, const Neighbourhood& found, const double* shares,
                    const double* weights, bool opens, double* deviation, double* contribution) {
  std::array<const double*, attributed_together> stored;
  std::array<double, attributed_together> factors;
  for (size_t i = 0; i < found.size; ++i) {
    stored[i] = (*point_set.rows)[found[i].row];
    // At a distance of 0 the differences are 0, or so small that their squares are.
    if (squared) factors[i] = weights[i] / std::max(found[i].distance, 1e-162);
  }
  const Terms terms = {stored.data(), shares, squared ? factors.data() : weights, found.size};
  const size_t axes = point_set.rows->columns();
  const double stretch = has_gap(found.query, axes) ? point_set.space->stretch(found.query) : 1;
  for (size_t first = 0; first < axes; first += double_lanes) {
    const QuerySlice slice(point_set, found.query, first);
    Doubles deviations = opens ? Doubles{} : load_first(deviation + first, slice.count());
    Doubles parts{};
    if (slice.is_plain()) {
      add_parts<squared, true>(slice, terms, deviations, parts);
    } else {
      add_parts<squared, false>(slice, terms, deviations, parts);
    }
    parts = rounded_product(squared ? parts * stretch : parts, splat(stretch));
    if (!opens) parts += load_first(contribution + first, slice.count());
    store_some(deviation + first, slice.where_observed(deviations, splat(missing_real)),
               slice.count());
    store_some(contribution + first, parts, slice.count());
  }
}

void attribute(const PointSet& point_set, const Neighbourhood& found, const double* shares,
               const double* weights, double* deviation, double* contribution) {
  const auto some =
      point_set.space->metric == Metric::euclidean ? attribute_some<true> : attribute_some<false>;
  for (size_t first = 0; first == 0 || first < found.size; first += attributed_together) {
    const size_t count = std::min(attributed_together, found.size - first);
    some(point_set, {found.query, found.first + first, count}, shares + first, weights + first,
         first == 0, deviation, contribution);
  }
}
