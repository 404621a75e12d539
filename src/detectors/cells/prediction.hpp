// What the clean model expects of one number: a mixture of Student's t distributions on its
// column's scale.
#pragma once

#include <cstdint>
#include <vector>

#include "detectors/cells/lanes.hpp"

namespace odx {

// How a column's values fall off on one side of their predictions.
struct Tail {
  double sharpness = 1;  // multiplies the prediction's
  // Odd. Until a column shows otherwise, it has the tails of a laboratory value.
  uint32_t freedom = 7;
  static constexpr uint32_t lightest = 15;

  // Matches the 90% and 99% quantiles of held-out deviations, as far as their number warrants.
  static Tail fit(std::vector<double>& deviations);

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.sharpness, self.freedom);
    archive.require(self.freedom % 2 == 1 && self.freedom <= lightest);
  }
};

struct Prediction {
  Lanes weight;  // adds up to 1
  Lanes location;
  Lanes sharpness;  // one over the scale
  uint32_t freedom = Tail().freedom;

  static Prediction single(double location, double scale) {
    return {every_lane(1.0 / lane_count), every_lane(location), every_lane(1 / scale)};
  }
  ODX_LANEWISE Prediction with(const Tail& tail) const {
    return {weight, location, sharpness * tail.sharpness, tail.freedom};
  }

  ODX_LANEWISE double mean() const { return lane_sum(weight * location); }
  // Each component's part of the density.
  ODX_LANEWISE Lanes densities(double z) const {
    return weight * sharpness * student((z - location) * sharpness);
  }
  // The density at many points at once.
  template <size_t Count>
  ODX_LANEWISE std::array<Lanes, Count> densities_at(const std::array<Lanes, Count>& z) const {
    std::array<Lanes, Count> sums{};
    for (size_t k = 0; k < lane_count; ++k) {
      if (weight[k] < negligible_weight) continue;
#pragma GCC unroll 4
      for (size_t v = 0; v < Count; ++v)
        sums[v] += weight[k] * sharpness[k] * student((z[v] - location[k]) * sharpness[k]);
    }
    return sums;
  }
  ODX_LANEWISE double density(double z) const { return lane_sum(densities(z)) + 1e-300; }
  // How many scales `z` lies from the components that could have given it.
  ODX_LANEWISE double deviation(double z) const {
    const Lanes away = (z - location) * sharpness;
    const Lanes parts = densities(z) + 1e-300;
    return std::sqrt(lane_sum(parts * away * away) / lane_sum(parts));
  }
  double share_below(double z) const;
  double share_above(double z) const;
  double quantile(double probability) const;

  static constexpr double negligible_weight = 1e-12;
  // The density of Student's t.
  ODX_LANEWISE Lanes student(const Lanes& t) const {
    // At 0, for 1, 3, ... 15 degrees of freedom.
    static constexpr std::array heights{0.318310, 0.367553, 0.379607, 0.384991,
                                        0.388035, 0.389990, 0.391351, 0.392353};
    const Lanes fall = static_cast<double>(freedom) / (static_cast<double>(freedom) + t * t);
    // The power has no branch, since the degrees of freedom change from cell to cell.
    Lanes power = heights[freedom / 2] * fall;
    Lanes square = fall;
#pragma GCC unroll 3
    for (uint32_t bit = 1; bit <= 3; ++bit, square *= square) {
      const double is_set = (freedom >> bit) & 1U;
      power *= square * is_set + (1 - is_set);
    }
    return power;
  }
};

}  // namespace odx
