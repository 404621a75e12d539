#include "regression/least_squares.hpp"

#include <Eigen/Householder>
#include <algorithm>

namespace odx {
namespace {

// Zeroes column `column` below row `row` by a Householder reflection of the columns after it.
void reflect_below(Eigen::Ref<Eigen::MatrixXd> block, Eigen::Index row, Eigen::Index column,
                   Eigen::VectorXd& workspace) {
  const Eigen::Index height = block.rows() - row;
  auto pivot = block.col(column).tail(height);
  double tau = 0;
  double diagonal = 0;
  pivot.makeHouseholderInPlace(tau, diagonal);
  block.bottomRightCorner(height, block.cols() - column - 1)
      .applyHouseholderOnTheLeft(pivot.tail(height - 1), tau, workspace.data());
  pivot.setZero();
  pivot(0) = diagonal;
}

// The R of the design with the responses beside it. Rows are folded in a few hundred at a time, so
// the work stays in the cache and the design is never held whole.
Eigen::MatrixXd triangle_of(const Design& design, const Matrix& values, const Positions& rows,
                            size_t responses, const LeastSquares::Respond& respond,
                            const Context& context) {
  const auto width = static_cast<Eigen::Index>(design.width() + responses);
  const auto step = static_cast<size_t>(std::max<Eigen::Index>(256, 2 * width));
  Eigen::MatrixXd stack = Eigen::MatrixXd::Zero(width + static_cast<Eigen::Index>(step), width);
  Eigen::VectorXd cells(width);
  for (size_t from = 0; from < rows.size(); from += step) {
    context.progress("fitting", static_cast<double>(from) / static_cast<double>(rows.size()));
    Eigen::Index height = width;
    for (size_t i = from; i < std::min(from + step, rows.size()); ++i) {
      design.expand(values[rows[i]], cells.data());
      respond(rows[i], cells.data() + design.width());
      stack.row(height++) = cells;
    }
    for (Eigen::Index j = 0; j < width; ++j) reflect_below(stack.topRows(height), j, j, cells);
  }
  return stack.topRows(width);
}

Matrix invert_upper(const Eigen::MatrixXd& triangle, const std::vector<Eigen::Index>& columns) {
  const auto at = [&](size_t i, size_t j) {
    return triangle(static_cast<Eigen::Index>(i), columns[j]);
  };
  Matrix inverse(columns.size(), columns.size(), 0);
  for (size_t i = columns.size(); i-- > 0;) {
    inverse[i][i] = 1;
    for (size_t l = i + 1; l < columns.size(); ++l) {
      for (size_t j = l; j < columns.size(); ++j) inverse[i][j] -= at(i, l) * inverse[l][j];
    }
    for (size_t j = i; j < columns.size(); ++j) inverse[i][j] /= at(i, i);
  }
  return inverse;
}

}  // namespace

LeastSquares LeastSquares::fit(const Design& design, const Matrix& values, const Positions& rows,
                               size_t responses, const Respond& respond, const Context& context) {
  Eigen::MatrixXd triangle = triangle_of(design, values, rows, responses, respond, context);
  Eigen::VectorXd workspace(triangle.cols());
  constexpr double tolerance = 1e-7;  // lm's, of the length of the term before it is centred
  const double root_count = std::sqrt(static_cast<double>(rows.size()));
  LeastSquares fit;
  std::vector<Eigen::Index> kept{0};
  for (size_t t = 0; t < design.terms.size(); ++t) {
    const auto column = static_cast<Eigen::Index>(t + 1);
    const auto rank = static_cast<Eigen::Index>(kept.size());
    const double length =
        std::hypot(triangle.col(column).norm(), root_count * design.terms[t].mean);
    if (triangle.col(column).tail(triangle.rows() - rank).norm() <= tolerance * length) continue;
    if (rank < column) reflect_below(triangle, rank, column, workspace);
    kept.push_back(column);
    fit.design.terms.push_back(design.terms[t]);
  }
  fit.inverse = invert_upper(triangle, kept);
  fit.effects = Matrix(responses, kept.size());
  for (size_t r = 0; r < responses; ++r) {
    std::copy_n(triangle.col(static_cast<Eigen::Index>(design.width() + r)).data(), kept.size(),
                fit.effects[r]);
  }
  return fit;
}

// In place: a cell is read before any sum is written over it, since the inverse is triangular.
double LeastSquares::basis(const double* row, double* coordinates) const {
  design.expand(row, coordinates);
  for (size_t i = rank(); i-- > 0;) {
    const double cell = coordinates[i];
    const double* factors = inverse[i];
    coordinates[i] = cell * factors[i];
    size_t j = i + 1;
    for (; j + 1 < rank(); j += 2) {
      const double first = coordinates[j] + cell * factors[j];
      const double second = coordinates[j + 1] + cell * factors[j + 1];
      coordinates[j] = first;
      coordinates[j + 1] = second;
    }
    if (j < rank()) coordinates[j] += cell * factors[j];
  }
  return dot_product(coordinates, coordinates, rank());
}

double LeastSquares::fitted(const double* coordinates, size_t response) const {
  return dot_product(coordinates, effects[response], rank());
}

}  // namespace odx
