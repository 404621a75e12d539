// A mixture of Student's t components over a block of straightened columns, and what it predicts
// for each cell from the row's others.
#pragma once

#include <array>
#include <vector>

#include "base/context.hpp"
#include "base/matrix.hpp"
#include "detectors/cells/pair.hpp"

namespace odx {

// Heavy enough in the tails that an odd row pulls little on a component.
constexpr int component_freedom = 12;

Positions missing_positions(const double* row, size_t width);

struct Component {
  std::vector<double> mean;
  Matrix precision;
  double log_scale = 0;  // of its share of the rows, over the root of its determinant
  double mass = 0;       // the weight of the rows behind the mean
  double divisor = 1;    // of the scatter matrix

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.mean, self.precision, self.log_scale, self.mass, self.divisor);
    archive.require(self.precision.rows() == self.mean.size() &&
                    self.precision.columns() == self.mean.size());
  }
};

struct Mixture {
  std::vector<Component> components;
  Matrix pull;  // the weight that each row of the fit had in each component

  // `rows` may have missing cells; any leading part of them is a fair sample. `noise` is added to
  // each column's variance.
  static Mixture fit(const Matrix& rows, const std::vector<double>& noise, size_t most_components,
                     const Context& context);

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.components, self.pull);
    archive.require(!self.components.empty() && self.pull.columns() == self.components.size());
  }
};

// One component's view of a row whose `hidden` cells are not used.
class Conditional {
 public:
  void compute(const Component& component, const double* row, const Positions& hidden);
  // Also fills `certainty`, at some cost.
  void compute_certainties(const Component& component, const Positions& hidden);
  // The covariance of the hidden cells given the others, row after row.
  const std::vector<double>& hidden_covariance();

  std::vector<double> offset;  // from the mean; for a hidden cell, as the others predict it
  // These two are padded to whole pairs.
  std::vector<double> gradient;  // the precision times the offset
  std::vector<double>
      certainty;  // one over a cell's variance, given the others that are not hidden
  double squared_distance = 0;
  double log_scale = 0;  // the component's, for the cells that are not hidden

 private:
  void factor(const Component& component, const Positions& hidden);

  size_t hidden_count_ = 0;
  std::vector<double> root_;  // the inverse of the Cholesky factor of the hidden cells' precision
  std::vector<double> work_;
};

// What a mixture makes of one cell.
struct CellFit {
  double density;   // of its value, given the row's other cells
  double z;         // its distance from the prediction, in standard deviations
  double residual;  // its value less the prediction
};

class CellPredictor {
 public:
  // Fills `fits` for the cells that are not missing. Hidden ones are predicted but predict nothing;
  // they ascend, and include the missing ones. `pull`, if not null, is this row's, which is taken
  // out of the fit. `stress` multiplies each cell's squared z.
  void predict(const Mixture& mixture, const double* row, const Positions& hidden,
               const double* pull, const double* stress, CellFit* fits);

 private:
  // One component's view of a pair of cells.
  struct Term {
    Pair residual;
    Pair closeness;  // one over the root of the freedom plus the other cells' squared distance
    Pair sharpness;  // that over the prediction's standard deviation
    Pair scale;      // the component's, without this cell
  };
  void add_terms(const Component& component, const double* row, const Positions& hidden,
                 double pull, Term* terms, double& log_scale);
  // `terms` is the first component's, and the next one's is `stride` further.
  std::array<CellFit, 2> fit_pair(const Term* terms, size_t stride, size_t freedom,
                                  Pair stress) const;

  Conditional conditional_;
  std::vector<Term> terms_;
  std::vector<double> scales_;
};

}  // namespace odx
