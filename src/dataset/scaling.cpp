#include "dataset/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "base/columns.hpp"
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
  for (const double deviation : deviations) {
    const double part = std::min(std::abs(deviation), clip) * per_clip;
    sum += part * part;
  }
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

void fit_numeric_scale(std::vector<double>& values, ScaleKind kind, FeatureScale& scale) {
  if (values.empty()) return;
  scale.flag = flag_step(values) > 0;
  scale.median = quantile(values, 0.5);
  if (kind == ScaleKind::standard) scale.unit = standard_deviation(values, scale.median);
  if (kind == ScaleKind::minmax) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    scale.unit = *most - *least;
  }
  scale.spread = robust_spread(values, scale.median);
  if (kind == ScaleKind::robust || scale.unit == 0) scale.unit = scale.spread;
  if (kind != ScaleKind::none) scale.centre = scale.median;
}

}  // namespace

double robust_spread(std::vector<double>& values, double median) {
  const std::optional<double> step = flag_step(values);
  // With no spread to go by, the size of the value is the only unit that follows a change of units.
  if (step == 0) return median == 0 ? 1 : std::abs(median);
  double spread = step.value_or(0) / robust_mismatch;
  if (!step) {
    const size_t count = values.size();
    size_t kept = 0;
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
  // In this order, a missing value stays missing.
  const double units = std::min(std::max((value - centre) / unit, -largest_scaled), largest_scaled);
  return std::min(std::max(units * weight, -largest_scaled), largest_scaled);
}

Matrix Scaling::apply(const Matrix& values, const Context& context) const {
  Matrix scaled(values.rows(), values.columns());
  const size_t grain = 1 + 200'000 / (features.size() + 1);
  parallel_each(context, "scaling", values.rows(), grain, [&](size_t i, size_t) {
    for (size_t j = 0; j < features.size(); ++j) scaled[i][j] = features[j].apply(values[i][j]);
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
