#include "base/linalg.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace odx {
namespace {

// Eigen stores by column, so it sees our matrices transposed.
Eigen::Map<const Eigen::MatrixXd> transposed(const Matrix& matrix) {
  return {matrix.data(), static_cast<Eigen::Index>(matrix.columns()),
          static_cast<Eigen::Index>(matrix.rows())};
}

Eigen::Map<Eigen::MatrixXd> transposed(Matrix& matrix) {
  return {matrix.data(), static_cast<Eigen::Index>(matrix.columns()),
          static_cast<Eigen::Index>(matrix.rows())};
}

}  // namespace

Matrix cross_product(const Matrix& rows) {
  Matrix product(rows.columns(), rows.columns(), 0);
  if (rows.rows() == 0 || rows.columns() == 0) return product;
  transposed(product).selfadjointView<Eigen::Lower>().rankUpdate(transposed(rows));
  for (size_t i = 0; i < product.rows(); ++i) {
    for (size_t j = 0; j < i; ++j) product[i][j] = product[j][i];
  }
  return product;
}

Spectrum symmetric_spectrum(const Matrix& symmetric) {
  Spectrum spectrum{{}, Matrix(symmetric.rows(), symmetric.rows())};
  if (symmetric.rows() == 0) return spectrum;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(transposed(symmetric));
  const auto values = solver.eigenvalues().reverse();
  spectrum.values.assign(values.begin(), values.end());
  transposed(spectrum.vectors) = solver.eigenvectors().rowwise().reverse();
  return spectrum;
}

double invert_positive_definite(Matrix& matrix) {
  auto cells = transposed(matrix);
  const Eigen::LLT<Eigen::MatrixXd> cholesky(cells);
  cells.setIdentity();
  cholesky.solveInPlace(cells);
  return 2 * cholesky.matrixLLT().diagonal().array().log().sum();
}

}  // namespace odx
