#include "search/frame.hpp"

#include <algorithm>
#include <numeric>

#include "base/double_pair.hpp"
#include "base/quantiles.hpp"

namespace odx::search {
namespace {

Positions evenly_spread(const Positions& points, size_t most) {
  Positions sample(std::min(most, points.size()));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = points[i * points.size() / sample.size()];
  return sample;
}

// One of the values, with about `share` of them below it; 0 if there are none.
double value_at_share(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto place =
      values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace

// What a sample shows of the rows, about their median.
struct Frame::SampleSummary {
  Matrix offsets;               // from the centres; a category is a mismatch
  std::vector<double> centres;  // 0 for a category
  std::vector<double> lengths;  // of each row of offsets
  std::vector<double> spreads;  // of each axis, with no row counting for more than another
  std::vector<uint8_t> flags;   // whether an axis takes just two values

  SampleSummary(const Space& space, Matrix sample)
      : offsets(std::move(sample)),
        centres(offsets.columns()),
        spreads(offsets.columns()),
        flags(offsets.columns()) {
    constexpr size_t rows_for_median = 15;
    const Matrix few = offsets.take(evenly_spread(all_positions(offsets.rows()), rows_for_median));
    for (size_t j = 0; j < centres.size(); ++j) {
      if (!space.axes[j].categorical) centres[j] = value_at_share(few.observed(j), 0.5);
      flags[j] = flag_step(offsets.observed(j)) ? 1 : 0;
    }
    for (size_t row = 0; row < offsets.rows(); ++row) centre_row(space, offsets[row]);
  }

  void centre_row(const Space& space, double* row) {
    double total = 0;
    for (size_t j = 0; j < centres.size(); ++j) {
      const Axis& axis = space.axes[j];
      row[j] = axis.categorical     ? axis.mismatch
               : is_missing(row[j]) ? axis.gap
                                    : row[j] - centres[j];
      total += row[j] * row[j];
    }
    lengths.push_back(std::sqrt(total));
    const double share = 1 / std::max(total, std::numeric_limits<double>::min());
    for (size_t j = 0; j < centres.size(); ++j) spreads[j] += row[j] * row[j] * share;
  }

  // The offsets along some axes, scaled, with wild rows drawn in.
  Matrix winsorised(const Positions& axes, double scale) const {
    Matrix rows(offsets.rows(), axes.size());
    for (size_t row = 0; row < rows.rows(); ++row) {
      const double shrink = scale / std::max(1.0, lengths[row] * scale / 3);
      for (size_t j = 0; j < axes.size(); ++j) rows[row][j] = offsets[row][axes[j]] * shrink;
    }
    return rows;
  }
};

Frame::Frame(const PointSet& point_set, const Kernels& kernels, const Positions& points,
             bool may_rotate) {
  const Space& space = *point_set.space;
  const size_t sampled = std::clamp<size_t>(points.size() / 24, 96, 512);
  const SampleSummary summary(space, point_set.rows->take(evenly_spread(points, sampled)));
  const double typical = value_at_share(summary.lengths, 0.5);
  // Scaled up by no more than this, what underflows in an exact distance is within least_slack.
  constexpr double largest_scale = 1e120;
  scale_ = typical > 0 ? std::clamp(1 / typical, 1e-160, largest_scale) : 1;

  constexpr size_t fewest_rotated_points = 8 * tile_width;
  if (may_rotate && space.metric == Metric::euclidean && points.size() >= fewest_rotated_points) {
    // A flag is best left as it is: one cut parts its values.
    for (uint32_t j = 0; j < space.axes.size(); ++j) {
      if (point_set.is_regular(j) && summary.flags[j] == 0) sources_.push_back(j);
    }
    rotation_ = PcaRotation(kernels, summary.winsorised(sources_, scale_));
    sources_.resize(rotation_.size());
  }
  add_other_axes(space, summary);

  layout_.metric = space.metric;
  for (const uint32_t j : sources_) {
    const Axis& axis = space.axes[j];
    centres_.push_back(summary.centres[j]);
    layout_.axes.push_back({axis.categorical ? 0 : to_filter(axis.fill - summary.centres[j]),
                            to_filter(std::abs(point_set.gaps[j]))});
    layout_.numeric += axis.categorical ? 0 : 1;
    layout_.stored_gaps |= !axis.categorical && !point_set.is_regular(j);
  }
  cut_stages(Stage::Kind::complete, 0, rotation_.size());
  cut_stages(Stage::Kind::gappy, rotation_.size(), layout_.numeric);
  cut_stages(Stage::Kind::categorical, layout_.numeric, axes());

  choose_step(kernels, summary);
  bound_errors();
}

// Nearly every row should fit 16 bits, but no wild one should make the steps coarse.
void Frame::choose_step(const Kernels& kernels, const SampleSummary& summary) {
  constexpr size_t fewest_narrowed = 6;
  if (!kernels.narrows || axes() < fewest_narrowed) layout_.pairs = 0;
  const double most = value_at_share(summary.lengths, 0.95);
  const double longest = *std::max_element(summary.lengths.begin(), summary.lengths.end());
  const double radius = std::min(2 * longest, 8 * most) * scale_;
  layout_.step = static_cast<float>(std::clamp(radius, 1.0, 1e3)) / narrow_radius;
}

// The numeric axes, widest first, and then the categorical ones.
void Frame::add_other_axes(const Space& space, const SampleSummary& summary) {
  const auto rotated = static_cast<ptrdiff_t>(sources_.size());
  for (uint32_t j = 0; j < space.axes.size(); ++j) {
    if (!std::binary_search(sources_.begin(), sources_.begin() + rotated, j)) sources_.push_back(j);
  }
  const auto place = [&](uint32_t j) {
    return std::pair(space.axes[j].categorical, -summary.spreads[j]);
  };
  std::stable_sort(sources_.begin() + rotated, sources_.end(),
                   [&](uint32_t a, uint32_t b) { return place(a) < place(b); });
}

// Stages grow, since the later axes rule out less, up to what stays in the nearest cache.
void Frame::cut_stages(Stage::Kind kind, size_t first, size_t end) {
  const bool rotated = kind == Stage::Kind::complete;
  const size_t shortest = rotated ? 12 : 16;
  constexpr size_t longest = 48;
  constexpr size_t rotated_in_boxes = 24;
  for (size_t at = first; at < end;) {
    size_t count = std::clamp(at - first, shortest, longest);
    if (end - at < count + count / 2) count = end - at;
    layout_.stages.push_back({kind, static_cast<uint32_t>(at), static_cast<uint32_t>(count),
                              static_cast<uint32_t>(layout_.pairs)});
    if (!rotated || at < rotated_in_boxes) layout_.boxed_stages.push_back(layout_.stages.back());
    layout_.pairs += (count + 1) / 2;
    at += count;
  }
}

void Frame::bound_errors() {
  const auto count = static_cast<double>(axes());
  const double embedding = 1.1 * (float_rounding + rotation_.error());
  const double relative = embedding + 1.1 * float_rounding * (count + 16);
  growth_ = static_cast<float>(1 + 4 * relative);
  slack_by_norm_ = static_cast<float>(2.2 * embedding);
  narrow_slack_ =
      static_cast<float>(1.1 * layout_.step * (is_squared() ? std::sqrt(count) : count));
}

float Frame::to_filter(double distance) const {
  return static_cast<float>(std::clamp<double>(distance * scale_, -ceiling, ceiling));
}

bool Frame::takes(const double* query) const {
  bool complete = true;
  for (size_t j = 0; j < rotation_.size(); ++j) complete &= !is_missing(query[sources_[j]]);
  return complete;
}

void Frame::embed(const Matrix& rows, const uint32_t* chosen, size_t count, float* embedded) const {
  const size_t size = axes();
  const size_t numeric = layout_.numeric;
  const double scale = scale_;
  using FloatPair = float __attribute__((vector_size(8)));
  for (size_t i = 0; i < count; ++i) {
    const double* row = rows[chosen[i]];
    float* cells = embedded + i * size;
    size_t j = 0;
    for (; j + 2 <= numeric; j += 2) {  // to_filter, two at a time
      const DoublePair own = {row[sources_[j]], row[sources_[j + 1]]};
      const DoublePair scaled = (own - load_pair(&centres_[j])) * scale;
      const FloatPair pair = __builtin_convertvector(
          pair_min(pair_of(ceiling), pair_max(pair_of(-ceiling), scaled)), FloatPair);
      std::memcpy(cells + j, &pair, sizeof pair);
    }
    for (; j < numeric; ++j) cells[j] = to_filter(row[sources_[j]] - centres_[j]);
    for (; j < size; ++j) cells[j] = static_cast<float>(row[sources_[j]]);
  }
  rotation_.apply(embedded, count, size);
}

}  // namespace odx::search
