// How a patient's values of one test move about its trend: the sum of a slow and a fast
// Ornstein-Uhlenbeck process, and noise. A slow part that never moves is the patient's level.
#pragma once

#include <vector>

#include "detectors/history/trend.hpp"

namespace odx {

// Student's t at 7 degrees of freedom, as in a Prediction.
inline double t_density(double away, double squared_scale) {
  const double fall = 7 / (7 + away * away / squared_scale);
  return 0.385 * (fall * fall) * (fall * fall) / std::sqrt(squared_scale) + 1e-300;
}

struct Dynamics {
  // Variances.
  double slow = 0;
  double fast = 0;
  double noise = 1;
  // The correlation across a gap is exp(-rate * gap).
  double slow_rate = 0;
  double fast_rate = 0;
  double usual_gap = 1;  // stands in where a time is missing

  // By weighted least squares on the variogram, which uneven intervals and wild values hardly
  // upset.
  static Dynamics fit(const std::vector<Point>& points);
  double variance() const { return slow + fast + noise; }
  // Half the variance of a change across `gap`, which may be missing.
  double semivariance(double gap) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.slow, self.fast, self.noise, self.slow_rate, self.fast_rate, self.usual_gap);
    archive.require(self.slow >= 0 && self.fast >= 0 && self.noise > 0 && self.slow_rate >= 0 &&
                    self.fast_rate >= 0 && self.usual_gap > 0);
  }
};

}  // namespace odx
