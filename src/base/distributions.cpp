#include "base/distributions.hpp"

#include <algorithm>
#include <cmath>

namespace odx {
namespace {

// B(freedom / 2, 1 / 2), by its recurrence: std::lgamma writes to a global.
double student_beta(size_t freedom) {
  constexpr double pi = 3.141592653589793;
  double beta = freedom % 2 == 1 ? pi : 2;
  for (size_t v = 2 - freedom % 2; v < freedom; v += 2) {
    beta *= static_cast<double>(v) / static_cast<double>(v + 1);
  }
  return beta;
}

// Half the incomplete beta function, by its continued fraction (DLMF 8.17.22), which converges
// quickly for t above the root of 3.
double student_tail(double t, double freedom, double beta) {
  const double a = freedom / 2;
  const double x = freedom / (freedom + t * t);
  double fraction = 1;
  for (int step = 200; step > 0; --step) {
    const double m = step;
    const double even = m * (0.5 - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
    const double odd = -(a + m - 1) * (a + m - 0.5) * x / ((a + 2 * m - 2) * (a + 2 * m - 1));
    fraction = 1 + odd / (1 + even / fraction);
  }
  const double front = std::exp(-a * std::log1p(t * t / freedom)) * t / std::sqrt(freedom + t * t);
  return front / (2 * a * beta * fraction);
}

}  // namespace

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

double student_tail_inverse(double probability, size_t freedom) {
  const double beta = student_beta(freedom);
  double low = 1.75;  // the normal's at 0.04, and Student's is never less
  double high = 1e12;
  while (high > low * (1 + 1e-13)) {
    const double middle = std::sqrt(low * high);
    (student_tail(middle, static_cast<double>(freedom), beta) > probability ? low : high) = middle;
  }
  return high;
}

}  // namespace odx
