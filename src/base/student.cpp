#include "base/student.hpp"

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
