#include "cbr/metric/learning.hpp"

#include <algorithm>

#include "base/quantiles.hpp"
#include "cbr/metric/soft_neighbours.hpp"

namespace odx {
namespace {

constexpr size_t fewest_cases_to_learn = 30;
constexpr size_t most_cases_to_learn = 6000;
constexpr size_t most_cells_to_learn = 200'000;
constexpr size_t learning_steps = 120;
constexpr size_t cases_a_step = 80;
constexpr float first_rate = 0.2F;
// The strengths of the priors, beside a log-likelihood that is summed over the cases.
constexpr float size_prior = 4;
constexpr float weight_prior = 2;
constexpr float shape_prior = 0.6F;
constexpr float smoothness_prior = 2;

// The log of a factor, moved by Adam (Kingma and Ba, 2015).
struct LogFactor {
  float value = 0;
  float slope = 0;
  float mean_slope = 0;
  float mean_square = 0;

  void descend(float rate, float warmth) {
    mean_slope += 0.2F * (slope - mean_slope);
    mean_square += warmth * (slope * slope - mean_square);
    value -= rate * mean_slope / (std::sqrt(mean_square) + 1e-5F);
  }
};

// Of a position on the grid that is not absent.
uint32_t knot_below(uint32_t position) { return position / Grid::steps; }
float past_knot(uint32_t position) {
  return static_cast<float>(static_cast<int32_t>(position % Grid::steps)) / Grid::steps;
}

// What is learned of one feature. Its axis is a chain of pieces, one between each two knots.
struct AxisShape {
  uint32_t feature = 0;
  std::vector<int32_t> positions;  // of the sampled cases on the grid
  int32_t middle = 0;              // the median's position
  std::vector<float> pieces;       // their lengths before learning
  float cost = 1;                  // as in SoftAxis, before learning

  LogFactor weight;
  LogFactor gap;
  std::vector<LogFactor> stretches;  // one a piece

  std::vector<float> heights;  // of the knots, and once more of the last

  float height_at(int32_t position) const {
    const float* below = &heights[knot_below(position)];
    const float along = past_knot(position);
    return below[0] + along * (below[1] - below[0]);
  }
};

// Before learning, an axis lies halfway between the feature's normal scores, which even out its
// values, and the asinh of its scaled values, which keeps an empty stretch wide.
AxisShape start_shape(const TrainingCases& training, uint32_t feature, const Positions& sample) {
  const Grid& grid = training.grid;
  const FeatureScale& scale = training.precedents.scale(feature);
  AxisShape shape;
  shape.feature = feature;
  for (const uint32_t i : sample) {
    shape.positions.push_back(grid.position(feature, training.precedents.values()[i][feature]));
  }
  if (scale.categorical) return shape;
  const std::vector<double>& knots = grid.knots[feature];
  const std::vector<double>& scores = grid.normal_scores[feature];
  for (size_t b = 1; b < knots.size(); ++b) {
    const double low = (knots[b - 1] - scale.median) / scale.spread;
    const double high = (knots[b] - scale.median) / scale.spread;
    const double blended = (scores[b] - scores[b - 1] + std::asinh(high) - std::asinh(low)) / 2;
    const double length = training.options.has_scale ? high - low : blended;
    shape.pieces.push_back(static_cast<float>(std::clamp(length, 1e-9, 1e6)));
  }
  shape.stretches.resize(shape.pieces.size());
  shape.middle =
      Grid::steps * static_cast<int32_t>(std::lower_bound(scores.begin(), scores.end() - 1, 0.0) -
                                         scores.begin());
  return shape;
}

bool varies(const AxisShape& shape) {
  const auto seen = filtered(shape.positions, [](int32_t at) { return at != Grid::absent; });
  return any_of(seen, [&](int32_t at) { return at != seen.front(); });
}

void lay_out(AxisShape& shape, SoftAxis& axis) {
  const float weight = portable_exp(shape.weight.value);
  axis.cost = weight * shape.cost * portable_exp(shape.gap.value);
  axis.cost_slope = 0;
  axis.fill_slope = 0;
  if (axis.categorical) return;
  shape.heights.assign(1, 0);
  for (size_t b = 0; b < shape.pieces.size(); ++b) {
    const float length = weight * shape.pieces[b] * portable_exp(shape.stretches[b].value);
    shape.heights.push_back(shape.heights.back() + length);
  }
  shape.heights.push_back(shape.heights.back());
  axis.fill = shape.height_at(shape.middle);
  for (size_t i = 0; i < shape.positions.size(); ++i) {
    if (shape.positions[i] >= 0) axis.coordinates[i] = shape.height_at(shape.positions[i]);
  }
  axis.coordinate_slopes.set_to_zero();
}

SoftAxis start_axis(const AxisShape& shape, size_t padded_size) {
  SoftAxis axis;
  axis.categorical = shape.pieces.empty();
  axis.coordinates.resize(padded_size);
  if (!axis.categorical) axis.coordinate_slopes.resize(padded_size);
  for (size_t i = 0; i < shape.positions.size(); ++i) {
    const bool is_absent = shape.positions[i] == Grid::absent;
    axis.has_gaps = axis.has_gaps || is_absent;
    axis.coordinates[i] = is_absent ? NAN : static_cast<float>(shape.positions[i]);
  }
  return axis;
}

// Carries the slopes in the coordinates back to the factors: a piece lifts all that lies above it.
void gather_slopes(const SoftAxis& axis, float scale, AxisShape& shape) {
  const float by_cost = scale * axis.cost_slope * axis.cost;
  shape.weight.slope = by_cost;
  if (axis.categorical) return;
  shape.gap.slope = by_cost;
  std::vector<float> at_knots(shape.heights.size());
  const auto spread = [&](int32_t position, float slope) {
    const float along = past_knot(position);
    at_knots[knot_below(position)] += slope * (1 - along);
    at_knots[knot_below(position) + 1] += slope * along;
  };
  spread(shape.middle, axis.fill_slope);
  for (size_t i = 0; i < shape.positions.size(); ++i) {
    if (shape.positions[i] >= 0) spread(shape.positions[i], axis.coordinate_slopes[i]);
  }
  float above = 0;
  for (size_t b = shape.pieces.size(); b-- > 0;) {
    above += at_knots[b + 1];
    shape.stretches[b].slope = scale * above * (shape.heights[b + 1] - shape.heights[b]);
    shape.weight.slope += shape.stretches[b].slope;
  }
}

// Priors hold the weights small and together, and each axis smooth and near to its first shape.
// They decide on a small table, and give way on a large one.
void add_priors(float mean_weight, AxisShape& shape) {
  shape.weight.slope += weight_prior * (shape.weight.value - mean_weight);
  shape.weight.slope += size_prior * portable_exp(shape.weight.value);
  shape.gap.slope += shape.gap.value;
  std::vector<LogFactor>& stretches = shape.stretches;
  for (size_t b = 0; b < stretches.size(); ++b) {
    stretches[b].slope += shape_prior * stretches[b].value;
    if (b == 0) continue;
    const float bend = smoothness_prior * (stretches[b].value - stretches[b - 1].value);
    stretches[b].slope += bend;
    stretches[b - 1].slope -= bend;
  }
}

void descend(size_t step, bool keeps_shapes, std::vector<AxisShape>& shapes) {
  float mean_weight = 0;
  for (const AxisShape& shape : shapes) mean_weight += shape.weight.value;
  mean_weight /= static_cast<float>(shapes.size());
  const float rate = first_rate * (1 - static_cast<float>(step) / learning_steps);
  const float warmth = std::max(0.05F, 1 / static_cast<float>(step + 1));
  for (AxisShape& shape : shapes) {
    add_priors(mean_weight, shape);
    shape.weight.descend(rate, warmth);
    if (!shape.pieces.empty()) shape.gap.descend(rate, warmth);
    if (keeps_shapes) continue;
    for (LogFactor& stretch : shape.stretches) stretch.descend(rate, warmth);
  }
}

SoftNeighbours soft_neighbours_of(const Precedents& precedents, const Positions& sample,
                                  Metric metric) {
  std::vector<int32_t> outcomes;
  std::vector<int32_t> groups;
  for (const uint32_t i : sample) {
    outcomes.push_back(static_cast<int32_t>(precedents.classes()[i]));
    const int32_t patient = precedents.reference().patient(i);
    groups.push_back(patient >= 0 ? patient : static_cast<int32_t>(precedents.rows()[i]));
  }
  return {metric, std::move(outcomes), std::move(groups)};
}

// One turn of a sampled case at moving the factors.
struct Turn {
  double time;
  uint32_t query;
  float weight;
};

// A rare class's cases take more turns, each of less weight, so that every step hears from them.
std::vector<Turn> turns_of(const Precedents& precedents, const Positions& outcomes) {
  const size_t size = outcomes.size();
  std::vector<double> sizes(precedents.class_count());
  for (const uint32_t c : outcomes) ++sizes[c];
  const double largest = *std::max_element(sizes.begin(), sizes.end());
  const Positions rare = precedents.rare_classes();
  Positions repeats(sizes.size(), 1);
  for (const uint32_t c : rare) {
    repeats[c] = static_cast<uint32_t>(std::sqrt(largest / std::max(sizes[c], 1.0)));
  }
  std::vector<double> seen(sizes.size());
  std::vector<Turn> turns;
  for (uint32_t i = 0; i < size; ++i) {
    const uint32_t c = outcomes[i];
    const double place = rare.empty() ? i : (seen[c]++ + 0.5) / sizes[c];
    for (uint32_t repeat = 0; repeat < repeats[c]; ++repeat) {
      turns.push_back({(repeat + place) / repeats[c], i, 1 / static_cast<float>(repeats[c])});
    }
  }
  std::stable_sort(turns.begin(), turns.end(),
                   [](const Turn& a, const Turn& b) { return a.time < b.time; });
  return turns;
}

// How much an axis counts: the mean square of the difference along it between two cases. Squares
// keep many faint columns from outweighing the one that decides.
double mean_square_difference(const SoftAxis& axis, size_t size) {
  std::vector<double> seen(axis.coordinates.data(), axis.coordinates.data() + size);
  seen = filtered(std::move(seen), [](double x) { return !is_missing(x); });
  sort_values(seen);
  const double mean = sum_of(seen) / static_cast<double>(seen.size());
  double sum = 0;
  for (const auto& [x, count] : value_counts(seen)) {
    const double share = static_cast<double>(count) / static_cast<double>(seen.size());
    sum += share *
           (axis.categorical ? axis.cost * axis.cost * (1 - share) : 2 * (x - mean) * (x - mean));
  }
  return sum;
}

// In units in which the mean weight is 1.
CaseMeasure measure_of(const TrainingCases& training, Metric metric,
                       const std::vector<AxisShape>& shapes, const std::vector<SoftAxis>& axes) {
  CaseMeasure measure{metric, training.precedents.reference().scaling, {}};
  std::vector<double> weights(training.precedents.width());
  double total = 0;
  for (size_t a = 0; a < axes.size(); ++a) {
    const FeatureScale& scale = training.precedents.scale(shapes[a].feature);
    const double straight =
        portable_exp(shapes[a].weight.value) * scale.unit / (scale.categorical ? 1 : scale.spread);
    weights[shapes[a].feature] = training.options.has_scale
                                     ? straight
                                     : mean_square_difference(axes[a], shapes[a].positions.size());
    total += weights[shapes[a].feature];
  }
  const double mean = total / static_cast<double>(training.precedents.named_order().size());
  for (size_t j = 0; j < weights.size(); ++j)
    measure.scaling.features[j].weight = weights[j] / mean;
  const double unit = 1 / (training.options.has_scale ? mean : std::sqrt(mean));
  measure.falloff = unit;
  if (training.options.has_scale) return measure;

  for (size_t a = 0; a < axes.size(); ++a) {
    Warp warp;
    warp.feature = shapes[a].feature;
    (axes[a].categorical ? warp.mismatch : warp.gap) = unit * axes[a].cost;
    warp.knots = training.grid.knots[warp.feature];
    for (size_t b = 0; b < warp.knots.size(); ++b) {
      warp.heights.push_back(unit * (shapes[a].heights[b] - axes[a].fill));
    }
    measure.warps.push_back(std::move(warp));
  }
  return measure;
}

}  // namespace

Positions cases_to_learn_from(const TrainingCases& training) {
  if (training.precedents.size() < fewest_cases_to_learn) return {};
  return training.grid.sample_with_rare(
      training.precedents,
      std::clamp(most_cells_to_learn / training.precedents.named_order().size(), size_t{500},
                 most_cases_to_learn));
}

std::optional<CaseMeasure> learn_measure(const TrainingCases& training, const Positions& sample,
                                         Context& context) {
  const Precedents& precedents = training.precedents;
  const Positions outcomes = take(precedents.classes(), sample);
  if (all_of(outcomes, [&](uint32_t c) { return c == outcomes.front(); })) return std::nullopt;
  const Metric metric = training.options.metric.value_or(Metric::manhattan);
  SoftNeighbours neighbours = soft_neighbours_of(precedents, sample, metric);
  std::vector<AxisShape> shapes;
  std::vector<SoftAxis> axes;
  for (const uint32_t j : precedents.named_order()) {
    AxisShape shape = start_shape(training, j, sample);
    if (!varies(shape)) continue;
    axes.push_back(start_axis(shape, neighbours.padded_size()));
    shapes.push_back(std::move(shape));
  }
  if (shapes.empty()) return std::nullopt;
  for (AxisShape& shape : shapes) shape.weight.value = -1;

  const std::vector<Turn> turns = turns_of(precedents, outcomes);
  const size_t batch = std::min(cases_a_step, turns.size());
  const float scale = static_cast<float>(turns.size()) / static_cast<float>(batch);
  for (size_t step = 0;; ++step) {
    context.progress("learning weights", static_cast<double>(step) / learning_steps);
    for (size_t a = 0; a < axes.size(); ++a) lay_out(shapes[a], axes[a]);
    if (step == learning_steps) return measure_of(training, metric, shapes, axes);
    const auto query = [&](size_t i) {
      const Turn& turn = turns[(step * batch + i) % turns.size()];
      return SoftQuery{turn.query, turn.weight};
    };
    neighbours.learn_from(mapped(all_positions(batch), query), axes);
    for (size_t a = 0; a < axes.size(); ++a) gather_slopes(axes[a], scale, shapes[a]);
    descend(step, training.options.has_scale, shapes);
  }
}

}  // namespace odx
