// How each column moves a numeric outcome: an additive model (Hastie and Tibshirani, 1990), by
// which a precedent's outcome is adapted to a new case.
#pragma once

#include <vector>

#include "cbr/metric/grid.hpp"

namespace odx {

// Where a value lies among a column's heights: so far from `slot` towards the next.
struct Footing {
  uint32_t slot = 0;
  float onward = 0;

  double height(const std::vector<double>& heights) const {
    return onward == 0 ? heights[slot]
                       : heights[slot] + onward * (heights[slot + 1] - heights[slot]);
  }
};

// A column has a height for each of its knots or categories, and a last one for a gap.
struct EffectShape {
  uint32_t feature = 0;
  std::vector<double> knots;  // none for categories
  uint32_t gap_slot = 0;
  bool knows_gaps = false;  // enough cases lack the column to tell what that means

  // Level beyond the knots. An unseen category counts as a gap.
  Footing locate(double value) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.knots, self.gap_slot, self.knows_gaps);
    archive.require(self.is_sound());
  }
  bool is_sound() const;
};

struct Effects {
  double mean = 0;
  std::vector<std::vector<double>> heights;  // by shape; each averages 0 over the cases

  bool suits(const std::vector<EffectShape>& shapes) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.mean, self.heights);
  }
};

std::vector<EffectShape> effect_shapes(const Precedents& precedents, const Grid& grid);

// `outcomes` is by case. Learns from `sample` alone.
Effects fit_effects(const Precedents& precedents, const Grid& grid,
                    const std::vector<EffectShape>& shapes, const std::vector<double>& outcomes,
                    const Positions& sample);

}  // namespace odx
