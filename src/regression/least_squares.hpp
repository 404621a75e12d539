// Least squares by a QR decomposition, for any number of responses at once.
#pragma once

#include <functional>

#include "base/context.hpp"
#include "regression/design.hpp"

namespace odx {

// As in R's lm, a term that the earlier ones account for is left out. The others, times the inverse
// of R, are a row's "basis": its coordinates in an orthonormal basis of the fitted values.
struct LeastSquares {
  Design design;   // without the terms left out
  Matrix inverse;  // of R: upper triangular
  Matrix effects;  // one row a response: its coordinates in the basis

  using Respond = std::function<void(uint32_t row, double* responses)>;
  static LeastSquares fit(const Design& design, const Matrix& values, const Positions& rows,
                          size_t responses, const Respond& respond, const Context& context);

  size_t rank() const { return design.width(); }
  // Writes rank() coordinates, and returns the row's leverage.
  double basis(const double* row, double* coordinates) const;
  double fitted(const double* coordinates, size_t response) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.design, self.inverse, self.effects);
    archive.require(self.inverse.rows() == self.rank() && self.inverse.columns() == self.rank() &&
                    self.effects.columns() == self.rank());
  }
};

// Of a row with residual `e` and leverage `h`, in a fit whose squared residuals sum to `squares`.
inline double cooks_distance(double e, double h, double squares, size_t rows, size_t rank) {
  const auto freedom = static_cast<double>(rows - rank);
  return e == 0 ? 0
                : e * e * h * freedom / ((1 - h) * (1 - h) * squares * static_cast<double>(rank));
}

// Two sums, so that neither waits for the other.
inline double dot_product(const double* a, const double* b, size_t size) {
  double even = 0;
  double odd = size % 2 == 1 ? a[size - 1] * b[size - 1] : 0;
  for (size_t i = 0; i + 1 < size; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  return even + odd;
}

}  // namespace odx
