// The scale on which a numeric column is modelled: its values or their logarithms, standardised.
#pragma once

#include <cmath>
#include <vector>

namespace odx {

// The share at each end of a column that is too rare to count as usual.
constexpr double rare_share = 0.005;

// A value on its column's scale.
struct Scaled {
  double z;
  double slope;  // of z, in the user's units
};

class NumberScale {
 public:
  NumberScale() = default;
  // Each takes at least one value, in ascending order.
  static NumberScale linear(const std::vector<double>& sorted);
  // Like the logarithm far from 0, and straight as far out as the column has values of either sign.
  static NumberScale logarithmic(const std::vector<double>& sorted);
  // For a column that shows too little variation to learn from. Half of `size` is taken for a
  // spread.
  static NumberScale vague(double usual, double size);

  Scaled at(double value) const;
  double value_at(double z) const;
  // The width that rounding to the column's grid gives a value.
  double grid_width(const Scaled& scaled) const;
  // The usual distance between neighbouring values, in the user's units.
  double step() const { return step_; }
  // To as many decimals as nearly all the column's values have.
  double rounded(double value) const { return std::round(value * per_unit_) / per_unit_; }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.bend_, self.origin_, self.centre_, self.spread_, self.step_, self.per_unit_);
    archive.require(self.bend_ >= 0 && self.spread_ > 0 && self.step_ >= 0);
  }

 private:
  NumberScale(const std::vector<double>& sorted, double bend);
  Scaled curve(double value) const;

  double bend_ = 0;    // the curve is asinh(value / bend); 0 for a straight line
  double origin_ = 0;  // is taken off first, which saves the digits of a column with a large offset
  double centre_ = 0;
  double spread_ = 1;
  double step_ = 0;
  double per_unit_ = 1e9;  // ten to the power of those decimals
};

}  // namespace odx
