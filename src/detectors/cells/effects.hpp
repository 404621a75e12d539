// The linear effects of categories, flags and piles on the numbers of a block, as a pregnancy has
// on hCG. The mixture models what they leave.
#pragma once

#include <vector>

#include "base/matrix.hpp"
#include "detectors/cells/state_tree.hpp"

namespace odx {

// A weighted least-squares fit on the indicators that matter.
class EffectsFit {
 public:
  // Chooses among the states of `columns` by how they part the rows of `z`, which are a leading
  // part of the sample.
  EffectsFit(const Matrix& z, const std::vector<const BinnedColumn*>& columns,
             const PatientSample& sample);

  const std::vector<Indicator>& indicators() const { return indicators_; }
  // One row an indicator, and last the intercept.
  const Matrix& effects() const { return effects_; }
  // Takes the effects off the first `count` rows of `z`.
  void remove(const Matrix& z, size_t count, Matrix& left) const;
  // Huber's regression, from no effects, in which missing cells count for nothing.
  void start(const Matrix& z, size_t count);
  // Adds the regression of the first `count` residuals, with each row's weight.
  void improve(const Matrix& residuals, const std::vector<double>& weights, size_t count);
  // The effects without each fold, and then with all, from the residuals of the whole fit.
  std::vector<Matrix> held_out(const Matrix& residuals, const std::vector<double>& weights) const;

 private:
  // The sums of a weighted regression: the design times itself, or times the residuals.
  Matrix products(const Matrix& with, const std::vector<double>& weights,
                  const Positions& rows) const;
  template <class Use>
  void each_active(size_t row, const Use& use) const;
  Matrix step(const Matrix& inverse_gram, const Matrix& sums) const;

  const PatientSample& sample_;
  std::vector<Indicator> indicators_;
  Matrix design_;  // each row's indicators, and last a 1
  // Laid out as the design: the columns of each row that are not 0, and how many.
  std::vector<uint8_t> active_;
  std::vector<uint8_t> active_counts_;
  Matrix effects_;
};

}  // namespace odx
