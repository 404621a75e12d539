// Straightens one numeric column for the mixture. Most measurements vary by ratios, so a column
// that is seldom negative is taken on a scale near its logarithm.
#pragma once

#include <vector>

namespace odx {

// Where the wild values of `z`, which ascends, begin: at the first point of the upper tail from
// which the next value lies a leap further out, or half of those that remain a long leap. A tail
// that thins steadily is the column's own, and a far cluster of more than a seventh of the rows is
// a kind of patient, not a kind of error.
double wild_bound(const std::vector<double>& z);

class CellScale {
 public:
  CellScale() = default;
  explicit CellScale(std::vector<double> observed);

  // In spreads from the median; missing stays missing.
  double apply(double value) const;
  double invert(double z) const;
  // Whether `z` is too far out to learn from, or to predict other cells from.
  bool is_wild(double z) const { return z < wild_low_ || z > wild_high_; }
  // The variance that rounding to the column's grid adds.
  double rounding_variance() const { return step_ * step_ / 12; }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.median_, self.knee_, self.ceiling_, self.power_, self.bent_low_, self.bent_high_,
            self.centre_, self.spread_, self.step_, self.wild_low_, self.wild_high_,
            self.shuns_zero_, self.shuns_negative_);
  }

 private:
  void choose_curve(const std::vector<double>& sorted);
  double curve(double value) const;

  double median_ = 0;   // of the positive values
  double knee_ = 0;     // the logarithm goes on as a straight line below this; 0 for no logarithm
  double ceiling_ = 0;  // and above this, so that an absurd value stays absurd
  double power_ = 0;    // Box and Cox's, applied to logarithms between the next two
  double bent_low_ = 0;
  double bent_high_ = 0;
  double centre_ = 0;
  double spread_ = 1;
  double step_ = 0;
  double wild_low_ = 0;
  double wild_high_ = 0;
  bool shuns_zero_ = false;
  bool shuns_negative_ = false;
};

}  // namespace odx
