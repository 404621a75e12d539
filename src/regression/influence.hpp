// How much each row sways a least-squares fit (Belsley, Kuh and Welsch, 1980), without refitting.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "regression/least_squares.hpp"

namespace odx {

enum class InfluenceCutoff : uint8_t { significant, small, large };

// One element a row of the table; missing for a row that was in no fit.
struct Influence {
  Array<double> residual;
  Array<double> studentised;
  Array<double> leverage;
  Array<double> cooks_d;
  Array<double> dffits;
  Array<double> dfbetas;  // the largest in size
  Array<double> cooks_cutoff;
  Array<double> studentised_cutoff;  // missing where the rule has none
  Array<int32_t> outlier;
  // On request: each coefficient's, by feature and category or degree. The intercept's are both -1.
  bool by_coefficient = false;
  std::map<std::pair<int32_t, int32_t>, Array<double>> coefficients;

  Influence(size_t rows, bool by_coefficient);

  // Fills in the `rows` to which `fit` was fitted, with one response.
  void measure(const LeastSquares& fit, const Matrix& values, const Positions& rows,
               const LeastSquares::Respond& respond, InfluenceCutoff cutoff,
               const Context& context);
};

}  // namespace odx
