// A column's axis in the row view. A number is placed two thirds by its normal score, which tells
// how rare it is, and one third by its robust z-score with the tails drawn in, which tells how far
// out it is.
#pragma once

#include <vector>

#include "dataset/scaling.hpp"

namespace odx {

class RankScale {
 public:
  RankScale() = default;
  // `observed` are the column's values, which this reorders.
  RankScale(std::vector<double>& observed, const FeatureScale& scale);

  bool is_categorical() const { return scale_.categorical; }
  // A category keeps its code, and a missing value stays missing.
  void place(const double* values, double* places, size_t count, size_t stride) const;
  // The length of one standard deviation; for categories, that of a mismatch.
  double unit() const { return unit_; }
  void stretch(double factor) { unit_ *= factor; }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.scale_, self.values_, self.places_, self.tail_slope_, self.unit_);
    archive.require(self.values_.size() == self.places_.size() && self.unit_ >= 0 &&
                    self.unit_ <= 1e120);
    // So that no coordinate passes the search's bound.
    const auto is_moderate = [](double figure) { return std::abs(figure) <= 1e10; };
    archive.require(all_of(self.places_, is_moderate) && is_moderate(self.tail_slope_) &&
                    all_of(self.values_, [](double value) { return std::abs(value) <= 1e120; }) &&
                    std::is_sorted(self.values_.begin(), self.values_.end(), std::less_equal<>()));
  }

 private:
  double place(double value) const;
  double drawn_in(double value) const;

  FeatureScale scale_;
  std::vector<double> values_;  // knots, between which the axis is straight
  std::vector<double> places_;
  double tail_slope_ = 0;  // beyond the knots, on the scale of drawn_in
  double unit_ = 0;
};

}  // namespace odx
