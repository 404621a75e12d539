#include "detectors/cells/number_scale.hpp"

#include <algorithm>

#include "base/quantiles.hpp"
#include "dataset/scaling.hpp"

namespace odx {
namespace {

// Further out, z grows as a logarithm, so that absurd values keep their order and nothing
// overflows.
constexpr double straight_reach = 1000;

}  // namespace

NumberScale NumberScale::linear(const std::vector<double>& sorted) {
  NumberScale scale;
  scale.find_grid(sorted);
  scale.origin_ = sorted_quantile(sorted, 0.5);
  scale.standardise(sorted);
  return scale;
}

void NumberScale::find_grid(const std::vector<double>& sorted) {
  const std::vector<ValueCount> counts = value_counts(sorted);
  // The gap between neighbouring values where most values lie, and not in a sparse tail.
  const auto place = [&](double share) {
    const auto is_below = [quartile = sorted_quantile(sorted, share)](auto& one) {
      return one.value < quartile;
    };
    return static_cast<size_t>(std::partition_point(counts.begin(), counts.end(), is_below) -
                               counts.begin());
  };
  step_ = median_gap(counts, std::max<size_t>(place(0.25), 1) - 1,
                     std::min(place(0.75) + 2, counts.size()));
  const auto is_finer = [this](auto& one) {
    return std::abs(rounded(one.value) - one.value) > 1e-9 * std::abs(one.value);
  };
  const auto are_many_finer = [&] {
    size_t finer = 0;
    return any_of(counts, [&](auto& one) { return is_finer(one) && ++finer > counts.size() / 50; });
  };
  for (per_unit_ = 1; per_unit_ < 1e9 && are_many_finer();) per_unit_ *= 10;
}

void NumberScale::standardise(const std::vector<double>& sorted) {
  std::vector<double> levels(sorted.size());
  for (size_t i = 0; i < sorted.size(); ++i) {
    levels[i] = i > 0 && sorted[i] == sorted[i - 1] ? levels[i - 1] : curve(sorted[i]).z;
  }
  centre_ = sorted_quantile(levels, 0.5);
  spread_ = std::max(robust_spread(levels, centre_), tiny);
}

NumberScale NumberScale::logarithmic(const std::vector<double>& sorted) const {
  std::vector<double> sizes;
  sizes.reserve(sorted.size());
  double not_positive = 0;
  for (const double value : sorted) {
    if (value != 0) sizes.push_back(std::abs(value));
    not_positive += value <= 0 ? 1 : 0;
  }
  if (sizes.empty()) return *this;
  // A rare 0 may be an error. The curve then stays a logarithm well below the values, to put 0 far
  // out.
  const double share = (not_positive - 1) / static_cast<double>(sorted.size());
  const double bend =
      share > rare_share ? quantile(sizes, share) : quantile(sizes, rare_share) / 30;
  NumberScale scale = *this;
  scale.bend_ = std::max(bend, tiny);
  scale.origin_ = 0;
  scale.standardise(sorted);
  return scale;
}

NumberScale NumberScale::vague(double usual, double size) {
  NumberScale scale;
  scale.origin_ = usual;
  scale.bend_ = size == 0 ? 1 : std::max(size, tiny);
  scale.spread_ = 0.5;
  return scale;
}

inline Scaled NumberScale::curve(double value) const {
  if (bend_ == 0) return {value - origin_, 1};
  const double ratio = std::min(std::abs(value - origin_) / bend_, 1 / tiny);
  const double root = std::sqrt(ratio * ratio + 1);
  // asinh, which the library takes several times as long over.
  return {std::copysign(std::log(ratio + root), value - origin_), 1 / (root * bend_)};
}

Scaled NumberScale::at(double value) const {
  const Scaled level = curve(value);
  const Scaled scaled{(level.z - centre_) / spread_, level.slope / spread_};
  if (!(std::abs(scaled.z) > straight_reach)) return scaled;
  const double beyond = std::abs(scaled.z) / straight_reach;
  return {std::copysign(straight_reach * (1 + std::log(beyond)), scaled.z), scaled.slope / beyond};
}

double NumberScale::value_at(double z) const {
  const double level = centre_ + std::clamp(z, -straight_reach, straight_reach) * spread_;
  constexpr double largest_level = 350;  // of asinh(1 / tiny)
  if (bend_ == 0) return origin_ + level;
  return origin_ + bend_ * std::sinh(std::clamp(level, -largest_level, largest_level));
}

}  // namespace odx
