#include "dataset/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "base/columns.hpp"
#include "base/double_pair.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

// A column's unit may be tiny beside one of its values. This keeps their squares finite.
constexpr double largest_scaled = 1e140;
// Under the robust scale, no flag or category differs by more units than this.
constexpr double robust_mismatch = 2;

double root_mean_square(const std::vector<double>& deviations, double clip, size_t divisor) {
  clip = std::max(clip, std::numeric_limits<double>::min());
  const double per_clip = 1 / clip;
  double sum = 0;
  for_each_pair(deviations, 0, [&](DoublePair pair) {
    const DoublePair parts = pair_min(pair_abs(pair), pair_of(clip)) * per_clip;
    const DoublePair squares = parts * parts;
    sum = sum + squares[0] + squares[1];
  });
  return clip * std::sqrt(sum / static_cast<double>(divisor));
}

double standard_deviation(std::vector<double> values, double median) {
  double largest = 0;
  for (double& value : values) {
    value -= median;
    largest = std::max(largest, std::abs(value));
  }
  if (largest == 0) return 0;
  const double mean = sum_of(values) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  return root_mean_square(values, 2 * largest, values.size() - 1);
}

// `step` is the values' flag_step.
double spread_given_step(std::vector<double>& values, double median, std::optional<double> step) {
  // With no spread to go by, the size of the value is the only unit that follows a change of units.
  if (step == 0) return median == 0 ? 1 : std::abs(median);
  double spread = step.value_or(0) / robust_mismatch;
  if (!step) {
    const size_t count = values.size();
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const double deviation = std::abs(values[i] - median);
      values[kept] = deviation;
      kept += deviation > 0 ? 1 : 0;
    }
    values.resize(kept);
    constexpr double clip = 3.5;
    const double typical = quantile(values, 0.5);
    spread = std::max(root_mean_square(values, clip * typical, count), typical / clip);
  }
  return std::max(spread, std::numeric_limits<double>::min());
}

void fit_numeric_scale(std::vector<double>& values, ScaleKind kind, FeatureScale& scale) {
  if (values.empty()) return;
  const std::optional<double> step = flag_step(values);
  scale.flag = step > 0;
  scale.median = quantile(values, 0.5);
  if (kind == ScaleKind::standard) scale.unit = standard_deviation(values, scale.median);
  if (kind == ScaleKind::minmax) {
    const auto [least, greatest] = least_and_greatest(values);
    scale.unit = greatest - least;
  }
  scale.spread = spread_given_step(values, scale.median, step);
  if (kind == ScaleKind::robust || scale.unit == 0) scale.unit = scale.spread;
  if (kind != ScaleKind::none) scale.centre = scale.median;
}

DoublePair scale_pair(DoublePair values, DoublePair centre, DoublePair unit, DoublePair weight) {
  // In this order, a missing value stays missing.
  const auto bounded = [](DoublePair pair) {
    return pair_min(pair_of(largest_scaled), pair_max(pair_of(-largest_scaled), pair));
  };
  return bounded(bounded((values - centre) / unit) * weight);
}

// The rows of `figures` are the centres, the units and the weights.
void scale_row(const double* row, const Matrix& figures, double* scaled) {
  const size_t width = figures.columns();
  const double* centres = figures[0];
  const double* units = figures[1];
  const double* weights = figures[2];
  size_t j = 0;
  for (; j + 2 <= width; j += 2) {
    store_pair(scaled + j, scale_pair(load_pair(row + j), load_pair(centres + j),
                                      load_pair(units + j), load_pair(weights + j)));
  }
  if (j == width) return;
  scaled[j] =
      scale_pair(pair_of(row[j]), pair_of(centres[j]), pair_of(units[j]), pair_of(weights[j]))[0];
}

}  // namespace

double robust_spread(std::vector<double>& values, double median) {
  return spread_given_step(values, median, flag_step(values));
}

Scaling Scaling::fit(const std::vector<Feature>& features, const Matrix& values, ScaleKind kind,
                     const Context& context) {
  Scaling scaling{std::vector<FeatureScale>(features.size())};
  for_each_column(values, "scaling", context, [&](size_t j, std::vector<double>& observed) {
    FeatureScale& scale = scaling.features[j];
    scale.categorical = features[j].categorical;
    scale.weight = features[j].weight;
    scale.is_watched = features[j].is_watched;
    scale.is_date = features[j].is_date;
    if (!scale.categorical) {
      fit_numeric_scale(observed, kind, scale);
    } else if (kind == ScaleKind::robust || kind == ScaleKind::standard) {
      scale.unit = 1 / robust_mismatch;
    }
  });
  return scaling;
}

double FeatureScale::apply(double value) const {
  if (categorical) return value;
  return scale_pair(pair_of(value), pair_of(centre), pair_of(unit), pair_of(weight))[0];
}

Matrix Scaling::apply(const Matrix& values, const Context& context) const {
  Matrix scaled(values.rows(), values.columns());
  const size_t width = features.size();
  // Under these figures a category keeps its code.
  Matrix figures(3, width);
  for (size_t j = 0; j < width; ++j) {
    const FeatureScale scale = features[j].categorical ? FeatureScale() : features[j];
    figures[0][j] = scale.centre;
    figures[1][j] = scale.unit;
    figures[2][j] = scale.weight;
  }
  const size_t grain = 1 + 200'000 / (width + 1);
  parallel_for(context, "scaling", values.rows(), grain, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) scale_row(values[i], figures, scaled[i]);
  });
  return scaled;
}

bool Scaling::suits(const std::vector<Feature>& others) const {
  return std::equal(features.begin(), features.end(), others.begin(), others.end(),
                    [](const FeatureScale& scale, const Feature& feature) {
                      return scale.categorical == feature.categorical;
                    });
}

}  // namespace odx
