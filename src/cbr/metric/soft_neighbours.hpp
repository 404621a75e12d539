// The likelihood of each case's outcome when it picks a neighbour with a chance that falls as
// exp(-distance), and its gradient: neighbourhood components analysis (Goldberger, Roweis, Hinton
// and Salakhutdinov, 2004). The arithmetic is in float, in a fixed order and without the maths
// library, so that every machine takes the same path.
#pragma once

#include <cstdint>
#include <vector>

#include "search/space.hpp"

namespace odx {

// One axis, with a coordinate for each case: NaN if it is missing. `cost` is that of a mismatch
// between categories, or the gap of a missing number, as in Axis.
struct SoftAxis {
  bool categorical = false;
  bool has_gaps = false;
  std::vector<float> coordinates;
  float cost = 0;
  float fill = 0;

  // The gradient of the loss, added up over the cases asked about.
  std::vector<float> coordinate_slopes;
  float cost_slope = 0;
  float fill_slope = 0;
};

class SoftNeighbours {
 public:
  // `patients` has the same number for cases that must not pick each other.
  SoftNeighbours(Metric metric, std::vector<int32_t> outcomes, std::vector<int32_t> patients);

  // The length that the arrays of an axis must have.
  size_t padded_size() const { return outcomes_.size(); }
  // Adds the gradient of minus the log-likelihood of one case, times `weight`, to the axes.
  void learn_from(size_t query, float weight, std::vector<SoftAxis>& axes);

 private:
  template <Metric metric>
  void learn(size_t query, float weight, std::vector<SoftAxis>& axes);
  bool weigh_neighbours(size_t query);
  void balance_pulls();

  Metric metric_;
  size_t size_;
  std::vector<int32_t> outcomes_;
  std::vector<int32_t> patients_;
  std::vector<float> distances_;
  std::vector<float> pulls_;      // the slope of the loss in each distance
  std::vector<uint32_t> pulled_;  // where the lanes start in which some pull matters
};

// exp(x), to five digits.
float portable_exp(float x);

}  // namespace odx
