// How a case base measures the distance between two rows.
#pragma once

#include <vector>

#include "dataset/reference_rows.hpp"

namespace odx {

// A rising, piecewise linear map from a numeric feature to its axis. It is steep where a small
// change goes with another outcome. A category has no knots, and keeps its code.
struct Warp {
  uint32_t feature = 0;
  std::vector<double> knots;
  std::vector<double> heights;
  double mismatch = 0;
  double fill = 0;
  double gap = 0;

  double operator()(double value) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.knots, self.heights, self.mismatch, self.fill, self.gap);
    archive.require(self.is_sound());
  }
  bool is_sound() const;
};

struct CaseMeasure {
  Metric metric = Metric::euclidean;
  Scaling scaling;          // its weights say how much each feature counts
  std::vector<Warp> warps;  // one an axis; if there are none, the axes are the scaled features
  // The distance over which a precedent's say falls by a factor e, if that was learned; else 0.
  double falloff = 0;

  // By feature: how much of a row is lost with its cell.
  std::vector<double> stakes() const;
  Space space(const ReferenceRows& reference) const;
  Matrix points(const Matrix& values, const Context& context) const;
  bool suits(const std::vector<Feature>& features) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.metric, self.scaling, self.warps, self.falloff);
    archive.require(self.metric <= Metric::manhattan && std::isfinite(self.falloff) &&
                    self.falloff >= 0);
  }
};

}  // namespace odx
