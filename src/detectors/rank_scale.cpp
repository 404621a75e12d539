#include "detectors/rank_scale.hpp"

#include <algorithm>

#include "base/distributions.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

// Makes the mean 0 and the variance 1, and returns the factor.
double standardise(std::vector<double>& values, const std::vector<double>& shares) {
  double mean = 0;
  for (size_t i = 0; i < values.size(); ++i) mean += shares[i] * values[i];
  double variance = 1e-12;
  for (size_t i = 0; i < values.size(); ++i) variance += shares[i] * std::pow(values[i] - mean, 2);
  for (double& value : values) value = (value - mean) / std::sqrt(variance);
  return 1 / std::sqrt(variance);
}

}  // namespace

RankScale::RankScale(std::vector<double>& observed, const FeatureScale& scale) : scale_(scale) {
  if (observed.empty()) return;
  sort_values(observed);
  const auto count = static_cast<double>(observed.size());
  const auto ranks_of = [&](double value) {
    const auto [first, last] = std::equal_range(observed.begin(), observed.end(), value);
    return std::pair<double, double>(first - observed.begin(), last - observed.begin());
  };
  // The options `scale` and `weights`, relative to the default.
  unit_ = std::min(scale.weight * (scale.categorical ? 0.5 : scale.spread) / scale.unit, 1e100);
  if (scale.categorical) {
    // Two rows then differ by as much on average as in a column of variance 1.
    double unlike = 1 + 1 / count;
    for (size_t at = 0; at < observed.size();
         at = static_cast<size_t>(ranks_of(observed[at]).second)) {
      unlike -= std::pow((ranks_of(observed[at]).second - static_cast<double>(at)) / count, 2);
    }
    unit_ *= std::sqrt(2 / unlike);
    return;
  }

  // The knots are the quantiles at even steps of the normal score.
  std::vector<double> normal;
  std::vector<double> robust;
  std::vector<double> shares;
  constexpr int steps = 16;
  constexpr double step = 0.25;
  for (int i = -steps; i <= steps; ++i) {
    const double value = observed[std::min(
        observed.size() - 1, static_cast<size_t>(normal_tail(-i * step) * count + 1e-6))];
    if (values_.empty() || value != values_.back()) {
      const auto [below, through] = ranks_of(value);
      values_.push_back(value);
      normal.push_back(-normal_tail_inverse(((below + through) / 2 + 0.5) / (count + 1)));
      robust.push_back(drawn_in(value));
      shares.push_back(0);
    }
    shares.back() += normal_tail((i - 0.5) * step) - normal_tail((i + 0.5) * step);
  }
  if (values_.size() == 1) {
    places_ = {0};
    tail_slope_ = 1;
    return;
  }
  standardise(normal, shares);
  tail_slope_ = standardise(robust, shares) / 3;
  for (size_t i = 0; i < values_.size(); ++i) places_.push_back((2 * normal[i] + robust[i]) / 3);
}

double RankScale::drawn_in(double value) const {
  constexpr double knee = 4;  // in spreads, where a value begins to be an outlier
  return std::asinh(std::clamp((value - scale_.median) / (knee * scale_.spread), -1e100, 1e100));
}

inline double RankScale::place(double value) const {
  if (scale_.categorical || is_missing(value)) return value;
  if (values_.empty()) return 0;
  if (value < values_.front() || value > values_.back() || values_.size() == 1) {
    const size_t end = value < values_.front() ? 0 : values_.size() - 1;
    return unit_ * (places_[end] + tail_slope_ * (drawn_in(value) - drawn_in(values_[end])));
  }
  const size_t above = std::max<size_t>(count_below(values_, value), 1);
  const double part = (values_[above] - value) / (values_[above] - values_[above - 1]);
  return unit_ * (places_[above] - part * (places_[above] - places_[above - 1]));
}

void RankScale::place(const double* values, double* places, size_t count, size_t stride) const {
  for (size_t at = 0; at < count * stride; at += stride) places[at] = place(values[at]);
}

}  // namespace odx
