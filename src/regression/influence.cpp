#include "regression/influence.hpp"

#include <algorithm>

#include "base/distributions.hpp"

namespace odx {
namespace {

// A row is an outlier if one of its measures is above its limit in size.
struct InfluenceLimits {
  double studentised = HUGE_VAL;
  double cooks_d = 1;
  double dffits = HUGE_VAL;
  double dfbetas = HUGE_VAL;
};

InfluenceLimits limits_of(InfluenceCutoff cutoff, size_t rows, size_t rank) {
  const auto n = static_cast<double>(rows);
  if (cutoff == InfluenceCutoff::small) return {HUGE_VAL, 1, 1, 1};
  if (cutoff == InfluenceCutoff::large) {
    return {HUGE_VAL, 4 / n, 2 * std::sqrt(static_cast<double>(rank) / n), 2 / std::sqrt(n)};
  }
  constexpr double significance = 0.05;
  return {student_tail_inverse(significance / (2 * n), rows - rank - 1)};
}

// Row t takes a basis to the change in coefficient t, in standard errors. The intercept is that of
// the terms as the user gave them, not centred.
Matrix coefficient_directions(const LeastSquares& fit) {
  Matrix directions = fit.inverse;
  for (size_t t = 1; t < fit.rank(); ++t) {
    for (size_t j = t; j < fit.rank(); ++j) {
      directions[0][j] -= fit.design.terms[t - 1].mean * fit.inverse[t][j];
    }
  }
  for (size_t t = 0; t < fit.rank(); ++t) {
    const double length = std::sqrt(dot_product(directions[t], directions[t], fit.rank()));
    for (size_t j = t; j < fit.rank(); ++j) directions[t][j] /= length;
  }
  return directions;
}

// Whether the row has a number so far from all the others that its leverage rounds to 1. Its Cook's
// distance is then beyond reckoning, not undefined as it is for the only row of a category.
bool is_wild(const Design& design, const Matrix& values, const Positions& rows, uint32_t row) {
  return any_of(design.terms, [&](const Term& term) {
    if (term.category != missing_code) return false;
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const uint32_t other : rows) {
      if (other == row) continue;
      low = std::min(low, values[other][term.feature]);
      high = std::max(high, values[other][term.feature]);
    }
    return high > low && std::abs(values[row][term.feature] - low) > 1000 * (high - low);
  });
}

}  // namespace

Influence::Influence(size_t rows, bool by_coefficient)
    : residual(rows, missing_real),
      studentised(residual),
      leverage(residual),
      cooks_d(residual),
      dffits(residual),
      dfbetas(residual),
      cooks_cutoff(residual),
      studentised_cutoff(residual),
      outlier(rows, missing_code),
      by_coefficient(by_coefficient) {}

void Influence::measure(const LeastSquares& fit, const Matrix& values, const Positions& rows,
                        const LeastSquares::Respond& respond, InfluenceCutoff cutoff,
                        const Context& context) {
  const size_t rank = fit.rank();
  const Matrix directions = coefficient_directions(fit);
  std::vector<double*> wanted;
  for (size_t t = 0; t < rank && by_coefficient; ++t) {
    const auto key = t == 0 ? std::pair(-1, -1)
                            : std::pair(static_cast<int32_t>(fit.design.terms[t - 1].feature),
                                        fit.design.terms[t - 1].category);
    wanted.push_back(
        coefficients.try_emplace(key, residual.size(), missing_real).first->second.data());
  }

  // What does not depend on the residual variance comes first, so that one pass is enough.
  parallel_for(context, "measuring influence", rows.size(), 4096, [&](size_t i, size_t to, size_t) {
    std::vector<double> basis(rank);
    for (; i < to; ++i) {
      const uint32_t row = rows[i];
      leverage[row] = fit.basis(values[row], basis.data());
      respond(row, &residual[row]);
      residual[row] -= fit.fitted(basis.data(), 0);
      dfbetas[row] = 0;
      for (size_t t = 0; t < rank; ++t) {
        const double change = dot_product(directions[t] + t, &basis[t], rank - t);
        if (std::abs(change) > std::abs(dfbetas[row])) dfbetas[row] = change;
        if (by_coefficient) wanted[t][row] = change;
      }
    }
  });

  double squares = 0;
  for (const uint32_t row : rows) squares += residual[row] * residual[row];
  const bool is_exact = squares <= 1e-24 * dot_product(fit.effects[0], fit.effects[0], rank);
  const auto freedom = static_cast<double>(rows.size() - rank);
  const InfluenceLimits limits = limits_of(cutoff, rows.size(), rank);
  for (const uint32_t row : rows) {
    // A row that alone decides a parameter is fitted exactly, and its measures are 0 over 0.
    const bool decides = leverage[row] > 1 - 1e-12;
    if (decides) leverage[row] = 1;
    const double h = leverage[row];
    const double e = decides ? missing_real : is_exact ? 0 : residual[row];
    const double others = std::max(squares - e * e / (1 - h), 1e-16 * squares) / (freedom - 1);
    const double factor = e == 0 ? 0 : e / ((1 - h) * std::sqrt(others));
    studentised[row] = factor * std::sqrt(1 - h);
    dffits[row] = factor * std::sqrt(h);
    dfbetas[row] *= factor;
    for (double* coefficient : wanted) coefficient[row] *= factor;
    cooks_d[row] = cooks_distance(e, h, squares, rows.size(), rank);
    cooks_cutoff[row] = limits.cooks_d;
    if (std::isfinite(limits.studentised)) studentised_cutoff[row] = limits.studentised;
    if (decides) {
      if (is_wild(fit.design, values, rows, row)) outlier[row] = 1;
      continue;
    }
    outlier[row] = static_cast<int32_t>(
        std::abs(studentised[row]) > limits.studentised || cooks_d[row] > limits.cooks_d ||
        std::abs(dffits[row]) > limits.dffits || std::abs(dfbetas[row]) > limits.dfbetas);
  }
}

}  // namespace odx
