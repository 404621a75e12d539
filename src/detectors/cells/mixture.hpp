// A mixture of multivariate Student's t distributions over a block of columns, and what it predicts
// for each cell from the row's others. Lane 0 is one distribution fitted to all the rows; the other
// lanes are the mixture's components.
#pragma once

#include <vector>

#include "base/matrix.hpp"
#include "detectors/cells/prediction.hpp"

namespace odx {

// Heavy enough in the tails that an odd row pulls little on a component.
constexpr size_t row_freedom = 10;

struct Mixture {
  std::vector<Lanes> mean;
  std::vector<Lanes> precision;  // row after row
  Lanes squared_scale;           // a component's share squared, times its precision's determinant

  size_t width() const { return mean.size(); }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.mean, self.precision, self.squared_scale);
    archive.require(self.precision.size() == self.width() * self.width());
  }
};

// A mixture's view of one row, with some cells integrated out. It is scratch space for one worker.
class Conditional {
 public:
  // `hidden` includes the missing cells.
  ODX_LANEWISE void compute(const Mixture& mixture, const double* row, const Positions& hidden);
  // How likely the row is under each lane, in proportion.
  ODX_LANEWISE Lanes likelihood() const { return weigh(distance_, squared_scale_, freedom_); }
  // The weight that Student's t gives the row in a mean.
  ODX_LANEWISE Lanes pull() const {
    return static_cast<double>(freedom_) / (static_cast<double>(row_freedom) + distance_);
  }
  // The squared standardised residual of a cell that is not hidden, under the whole.
  double discord(size_t cell) const {
    return gradient_[cell][0] * gradient_[cell][0] / certainty_[cell][0];
  }
  // Of a cell that is not hidden, from the others that are not. `z` is its value, and `width` that
  // of its rounding.
  ODX_LANEWISE Prediction predict(size_t cell, double z, double width) const;

  // Fills the hidden cells of `offsets` with their conditional means, and `covariance`.
  ODX_LANEWISE void impute(const Positions& hidden);
  const std::vector<Lanes>& offsets() const { return offsets_; }  // from the means
  const std::vector<Lanes>& covariance() const { return covariance_; }

 private:
  ODX_LANEWISE static Lanes weigh(const Lanes& distance, const Lanes& squared_scale,
                                  size_t freedom) {
    const Lanes spread = static_cast<double>(row_freedom) + distance;
    // The floor keeps the power from underflowing.
    const Lanes closeness = greater(lane_min(spread) / spread, every_lane(1e-3));
    return square_root(squared_scale * whole_power(closeness, freedom));
  }

  std::vector<Lanes> offsets_;
  std::vector<Lanes> gradient_;   // the precision times the offsets
  std::vector<Lanes> certainty_;  // one over each cell's variance, given the others
  std::vector<Lanes>
      eliminated_;                // the precision's row of each hidden cell, after the earlier ones
  std::vector<Lanes> variances_;  // one over the pivot of each
  std::vector<Lanes> shifts_;
  std::vector<Lanes> covariance_;
  Lanes distance_{};  // Mahalanobis's, squared
  Lanes squared_scale_{};
  size_t freedom_ = 0;
};

// Gaussian elimination of the hidden cells turns the precision into that of the others.
void Conditional::compute(const Mixture& mixture, const double* row, const Positions& hidden) {
  const size_t width = mixture.width();
  if (offsets_.size() != width) {
    for (auto* figures : {&offsets_, &gradient_, &certainty_, &variances_, &shifts_}) {
      figures->resize(width);
    }
    eliminated_.resize(std::max(eliminated_.size(), width * width));
  }
  Lanes* offsets = offsets_.data();
  Lanes* gradient = gradient_.data();
  Lanes* certainty = certainty_.data();
  const Lanes* precision = mixture.precision.data();
  for (size_t j = 0; j < width; ++j) offsets[j] = row[j] - mixture.mean[j];
  for (const uint32_t j : hidden) offsets[j] = Lanes{};
  Lanes distance{};
  for (size_t j = 0; j < width; ++j) {
    const Lanes* line = precision + j * width;
    Lanes even{};
    Lanes odd{};
    size_t i = 0;
    for (; i + 1 < width; i += 2) {
      even += line[i] * offsets[i];
      odd += line[i + 1] * offsets[i + 1];
    }
    if (i < width) even += line[i] * offsets[i];
    gradient[j] = even + odd;
    certainty[j] = line[j];
    distance += gradient[j] * offsets[j];
  }
  squared_scale_ = mixture.squared_scale;
  for (size_t a = 0; a < hidden.size(); ++a) {
    const uint32_t cell = hidden[a];
    Lanes* own = &eliminated_[a * width];
    std::copy_n(precision + cell * width, width, own);
    for (size_t b = 0; b < a; ++b) {
      const Lanes* earlier = &eliminated_[b * width];
      const Lanes factor = earlier[cell] * variances_[b];
      for (size_t j = 0; j < width; ++j) own[j] -= factor * earlier[j];
    }
    const Lanes variance = 1 / own[cell];
    const Lanes shift = gradient[cell] * variance;
    variances_[a] = variance;
    shifts_[a] = shift;
    distance -= gradient[cell] * shift;
    squared_scale_ *= variance;
    for (size_t j = 0; j < width; ++j) {
      gradient[j] -= shift * own[j];
      certainty[j] -= variance * own[j] * own[j];
    }
  }
  distance_ = greater(distance, Lanes{});
  freedom_ = row_freedom + width - hidden.size();
}

Prediction Conditional::predict(size_t cell, double z, double width) const {
  const Lanes variance = 1 / certainty_[cell];
  const Lanes residual = gradient_[cell] * variance;
  const Lanes rest = greater(distance_ - gradient_[cell] * residual, Lanes{});
  const Lanes weight = weigh(rest, squared_scale_ * variance, freedom_ - 1) + 1e-300;
  // A row that is odd elsewhere is predicted less surely. At most twice the scale, or two gross
  // errors would excuse each other.
  const Lanes doubt =
      lesser((static_cast<double>(row_freedom) + rest) * (1 / static_cast<double>(freedom_ - 1)),
             every_lane(4));
  return {weight * (1 / lane_sum(weight)), z - residual,
          1 / square_root(variance * doubt + width * width / 12)};
}

void Conditional::impute(const Positions& hidden) {
  const size_t width = offsets_.size();
  const size_t size = hidden.size();
  if (covariance_.size() < size * size) covariance_.resize(size * size);
  for (size_t a = size; a-- > 0;) {
    Lanes* line = &covariance_[a * size];
    Lanes offset = 0 - shifts_[a];
    std::fill(line + a + 1, line + size, Lanes{});
    for (size_t c = a + 1; c < size; ++c) {
      const Lanes slope = eliminated_[a * width + hidden[c]] * variances_[a];
      offset -= slope * offsets_[hidden[c]];
      for (size_t b = a + 1; b < size; ++b) line[b] -= slope * covariance_[c * size + b];
    }
    offsets_[hidden[a]] = offset;
    line[a] = variances_[a];
    for (size_t b = a + 1; b < size; ++b) {
      line[a] -= eliminated_[a * width + hidden[b]] * variances_[a] * line[b];
      covariance_[b * size + a] = line[b];
    }
  }
}

}  // namespace odx
