// Tells measurements from numbers that only name things, by how the values are spread.
#pragma once

#include <cstddef>
#include <vector>

#include "base/quantiles.hpp"

namespace odx {

// Measurements are draws from a smooth density with a tail: they thin out towards an end, and two
// of them are about as often equal as one step apart. Numbers that were handed out are spread
// evenly, and codes pile up on values that have nothing to do with their neighbours.
class Shape {
 public:
  // There is at least one value, and none is missing.
  explicit Shape(std::vector<double> values);

  // Each of these three needs evidence, so a short column may be none of them.
  bool is_measured() const;  // with two tails, since early ids have more visits than late ones
  bool is_scattered() const;
  bool is_numbering() const;

  bool thins_out() const { return thins_out_; }
  // Whether the values are multiples of a whole number above 1, as rounding leaves them.
  bool is_rounded() const { return step_ > 1; }
  size_t distinct() const { return piles_.size(); }
  // The chance that two cells are equal.
  double tie_chance() const;

 private:
  double count_;
  std::vector<ValueCount> piles_;
  double step_ = 0;        // of the grid that the values lie on; 0 if there is none
  double usual_gap_ = 0;   // between distinct values
  double ties_ = 0;        // ordered pairs of equal cells
  double neighbours_ = 0;  // pairs of cells that are one step apart
  double commonest_ties_ = 0;
  bool has_two_tails_ = false;
  bool thins_out_ = false;  // at one end or both
};

}  // namespace odx
