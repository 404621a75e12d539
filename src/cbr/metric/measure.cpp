#include "cbr/metric/measure.hpp"

#include <algorithm>

#include "base/quantiles.hpp"

namespace odx {

double Warp::operator()(double value) const {
  if (knots.empty() || is_missing(value)) return value;
  if (value < knots.front() || value > knots.back()) {
    // The last piece may be very short or very steep, so the mean slope goes on instead.
    const size_t end = value < knots.front() ? 0 : knots.size() - 1;
    const double spans = (value - knots[end]) / (knots.back() - knots.front());
    const double beyond = std::clamp(spans, -1e50, 1e50) * (heights.back() - heights.front());
    return heights[end] + beyond;
  }
  const size_t above = std::max<size_t>(count_below(knots, value), 1);
  const double share = (value - knots[above - 1]) / (knots[above] - knots[above - 1]);
  return heights[above - 1] + share * (heights[above] - heights[above - 1]);
}

bool Warp::is_sound() const {
  const auto is_moderate = [](double value) { return std::abs(value) <= 1e50; };
  const auto is_finite = [](double value) { return std::abs(value) <= largest_coordinate; };
  return knots.size() != 1 && knots.size() == heights.size() && all_of(knots, is_finite) &&
         all_of(heights, is_moderate) &&
         std::adjacent_find(knots.begin(), knots.end(), std::greater_equal<>()) == knots.end() &&
         is_moderate(mismatch) && mismatch >= 0 && is_moderate(fill) && is_moderate(gap) &&
         gap >= 0;
}

std::vector<double> CaseMeasure::stakes() const {
  const bool was_learned_on_a_scale = falloff > 0 && warps.empty();
  std::vector<double> stakes;
  for (const FeatureScale& scale : scaling.features) {
    // Such a weight also makes up for the size of the column's unit.
    const double reach = scale.weight * (scale.categorical ? 1 : scale.spread) / scale.unit;
    stakes.push_back(was_learned_on_a_scale ? reach * reach : scale.weight);
  }
  return stakes;
}

Space CaseMeasure::space(const ReferenceRows& reference) const {
  if (warps.empty()) return ReferenceRows{reference.values, {}, scaling}.space(metric);
  Space space{metric, {}};
  for (const Warp& warp : warps) {
    space.axes.push_back({warp.knots.empty(), warp.mismatch, warp.fill, warp.gap,
                          std::sqrt(scaling.features[warp.feature].weight)});
  }
  return space;
}

Matrix CaseMeasure::points(const Matrix& values, const Context& context) const {
  if (warps.empty()) return scaling.apply(values, context);
  Matrix points(values.rows(), warps.size());
  parallel_for(context, "scaling cases", values.rows(), 4096, [&](size_t from, size_t to, size_t) {
    // A few rows at a time, so that a warp's knots are fetched once for them all.
    constexpr size_t rows_a_turn = 32;
    for (; from < to; from += rows_a_turn) {
      for (size_t a = 0; a < warps.size(); ++a) {
        for (size_t i = from; i < std::min(from + rows_a_turn, to); ++i)
          points[i][a] = warps[a](values[i][warps[a].feature]);
      }
    }
  });
  return points;
}

bool CaseMeasure::suits(const std::vector<Feature>& features) const {
  return scaling.suits(features) && warps.size() <= features.size() &&
         all_of(warps, [&](const Warp& warp) {
           return warp.feature < features.size() &&
                  features[warp.feature].categorical == warp.knots.empty();
         });
}

}  // namespace odx
