// Puts the features on one scale, so that differences in them can be added up.
#pragma once

#include <vector>

#include "schema/schema.hpp"

namespace odx {

enum class ScaleKind : uint8_t { robust, standard, minmax, none };

struct FeatureScale {
  bool categorical = false;
  bool flag = false;        // numeric, but with only two values
  bool is_watched = false;  // these two as in Feature
  bool is_date = false;
  // A numeric value becomes (value - centre) / unit * weight. A category keeps its code, and a
  // mismatch counts as a difference of weight / unit.
  double centre = 0;
  double unit = 1;
  double weight = 1;
  // The median and the spread of the training values, in the user's units, whatever the kind.
  double median = 0;
  double spread = 1;

  bool is_discrete() const { return categorical || flag; }
  double apply(double value) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.categorical, self.flag, self.centre, self.unit, self.weight, self.median,
            self.spread, self.is_watched, self.is_date);
    archive.require(
        std::isfinite(self.centre + self.unit + self.weight + self.median + self.spread) &&
        self.unit > 0 && self.weight >= 0 && self.spread > 0);
  }
};

// The root mean square of the deviations from the median, each clipped at a few times the typical
// one. Deviations of zero do not count towards the typical one, so a zero IQR does no harm. A
// column of two values is a flag, and scales as a category does. Always above 0. There is at least
// one value, and they are overwritten.
double robust_spread(std::vector<double>& values, double median);

struct Scaling {
  std::vector<FeatureScale> features;

  // Takes each weight from its feature.
  static Scaling fit(const std::vector<Feature>& features, const Matrix& values, ScaleKind kind,
                     const Context& context);
  Matrix apply(const Matrix& values, const Context& context) const;
  // Whether a stored scaling is one of these features.
  bool suits(const std::vector<Feature>& others) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.features);
  }
};

}  // namespace odx
