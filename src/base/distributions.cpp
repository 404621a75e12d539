#include "base/distributions.hpp"

#include <algorithm>
#include <cmath>

namespace odx {

double normal_tail(double z) { return 0.5 * std::erfc(z / std::sqrt(2.0)); }

double normal_tail_inverse(double probability) {
  if (probability > 0.5) return -normal_tail_inverse(1 - probability);
  probability = std::max(probability, 1e-290);
  // Newton's steps on the log of the tail, which is concave, come down from this bound.
  double z = std::sqrt(-2 * std::log(2 * probability));
  constexpr double root_two_pi = 2.5066282746310002;
  for (int step = 0; step < 6; ++step) {
    const double tail = normal_tail(z);
    z += std::log(tail / probability) * tail * root_two_pi * std::exp(z * z / 2);
  }
  return z;
}

}  // namespace odx
