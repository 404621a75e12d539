// The scale on which a numeric column is modelled: its values or their logarithms, standardised.
#pragma once

#include <cmath>
#include <vector>

#include "detectors/cells/lanes.hpp"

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
  // Takes at least one value, in ascending order.
  static NumberScale linear(const std::vector<double>& sorted);
  // Like the logarithm far from 0, and straight as far out as the column has values of either sign.
  // It is made from the linear scale of the same values.
  NumberScale logarithmic(const std::vector<double>& sorted) const;
  // For a column that shows too little variation to learn from. Half of `size` is taken for a
  // spread.
  static NumberScale vague(double usual, double size);

  Scaled at(double value) const;
  // The same for values that lie within the scale's straight reach, of a thousand spreads.
  ODX_LANEWISE void at(const Lanes& values, Lanes& z, Lanes& slope) const;
  double value_at(double z) const;
  // The width that rounding to the column's grid gives a value.
  // Beside 0 a logarithm stretches one step without bound. A flag's step is two spreads.
  double grid_width(const Scaled& scaled) const { return std::min(step_ * scaled.slope, 2.0); }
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
  static constexpr double tiny = 1e-150;

  void find_grid(const std::vector<double>& sorted);
  void standardise(const std::vector<double>& sorted);
  Scaled curve(double value) const;

  double bend_ = 0;    // the curve is asinh(value / bend); 0 for a straight line
  double origin_ = 0;  // is taken off first, which saves the digits of a column with a large offset
  double centre_ = 0;
  double spread_ = 1;
  double step_ = 0;
  double per_unit_ = 1e9;  // ten to the power of those decimals
};

void NumberScale::at(const Lanes& values, Lanes& z, Lanes& slope) const {
  z = values - origin_;
  slope = every_lane(1 / spread_);
  if (bend_ > 0) {
    const LaneBits sign = (LaneBits)z.all & (1ULL << 63U);
    const Lanes size{(Lanes::Vector)((LaneBits)z.all ^ sign)};
    const Lanes ratio = lesser(size * (1 / bend_), every_lane(1 / tiny));
    const Lanes square = ratio * ratio + 1;
    const Lanes inverse = inverse_root(square);
    z.all = (Lanes::Vector)((LaneBits)logarithm(ratio + square * inverse).all ^ sign);
    slope *= inverse * (1 / bend_);
  }
  z = (z - centre_) * (1 / spread_);
}

}  // namespace odx
