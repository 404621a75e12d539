// The likelihood of each case's outcome when it picks a neighbour with a chance that falls as
// exp(-distance), and its gradient: neighbourhood components analysis (Goldberger, Roweis, Hinton
// and Salakhutdinov, 2004). The arithmetic is in float, in a fixed order and without the maths
// library, so that every machine takes the same path.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "search/space.hpp"

namespace odx {

// Sixteen floats fill the widest vectors. Every sum across cases is still taken four at a time, so
// no result depends on the instruction set.
constexpr size_t soft_run = 16;

// Floats in whole, aligned runs.
class SoftArray {
 public:
  void resize(size_t size) { runs_.resize(size / soft_run); }
  void set_to_zero() { std::fill(runs_.begin(), runs_.end(), Run{}); }
  float* data() { return reinterpret_cast<float*>(runs_.data()); }
  const float* data() const { return reinterpret_cast<const float*>(runs_.data()); }
  float& operator[](size_t i) { return data()[i]; }
  float operator[](size_t i) const { return data()[i]; }

 private:
  struct alignas(soft_run * sizeof(float)) Run {
    std::array<float, soft_run> cells;
  };
  std::vector<Run> runs_;
};

// One axis, with a coordinate for each case: NaN if it is missing. `cost` is that of a mismatch
// between categories, or the gap of a missing number, as in Axis.
struct SoftAxis {
  bool categorical = false;
  bool has_gaps = false;
  SoftArray coordinates;
  float cost = 0;
  float fill = 0;

  // The gradient of the loss, added up over the cases asked about.
  SoftArray coordinate_slopes;
  float cost_slope = 0;
  float fill_slope = 0;
};

// A case that is asked about, and the weight of its likelihood.
struct SoftQuery {
  uint32_t at;
  float weight;
};

class SoftNeighbours {
 public:
  // `patients` has the same number for cases that must not pick each other.
  SoftNeighbours(Metric metric, std::vector<int32_t> outcomes, std::vector<int32_t> patients);

  // The length that the arrays of an axis must have.
  size_t padded_size() const { return outcomes_.size(); }
  // Adds the gradient of minus the log-likelihood of the queries to the axes.
  void learn_from(const std::vector<SoftQuery>& queries, std::vector<SoftAxis>& axes);

 private:
  // Queries that go through the axes together, so that each axis is fetched once for them all.
  static constexpr size_t group_size = 16;

  // What one query makes of the other cases.
  struct View {
    SoftQuery query{};
    SoftArray distances;
    SoftArray pulls;               // the slope of the loss in each distance
    std::vector<uint32_t> pulled;  // where the lanes start in which some pull matters
  };

  template <Metric metric>
  void learn(size_t count, std::vector<SoftAxis>& axes);
  template <Metric metric>
  void measure(size_t count, const std::vector<SoftAxis>& axes);
  void weigh_neighbours(View& view, float least_pull) const;

  Metric metric_;
  size_t size_;
  std::vector<int32_t> outcomes_;
  std::vector<int32_t> patients_;
  std::array<View, group_size> views_;
};

// exp(x), to five digits.
float portable_exp(float x);

}  // namespace odx
