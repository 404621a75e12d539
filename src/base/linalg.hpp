// The dense linear algebra that several parts share. Eigen is slow to compile, so it stays behind
// plain matrices here.
#pragma once

#include <vector>

#include "base/matrix.hpp"

namespace odx {

// The transpose of `rows` times `rows`.
Matrix cross_product(const Matrix& rows);

struct Spectrum {
  std::vector<double> values;  // largest first
  Matrix vectors;              // one a row, of unit length
};
Spectrum symmetric_spectrum(const Matrix& symmetric);

// Inverts a positive definite matrix in place, and returns the log of its determinant as it was.
double invert_positive_definite(Matrix& matrix);

}  // namespace odx
