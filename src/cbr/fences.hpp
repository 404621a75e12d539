// Tells a grossly outlying cell from one that is merely rare, whatever its column's weight.
#pragma once

#include <vector>

#include "cbr/precedents.hpp"

namespace odx {

// How far beyond the last of its kind a distance may lie, as a factor.
constexpr double gross_factor = 3;

// The largest of `distances` that the bulk of them reaches by steps of at most gross_factor, and at
// least `least`. A long tail is followed to its end, while a few wild values are left out.
double chain_end(std::vector<double> distances, double least);

class Fences {
 public:
  Fences() = default;
  explicit Fences(const Precedents& precedents, const Context& context);

  // Whether a cell lies outside the fences of all the cases, and outside those of the cases of
  // class `outcome` too: a rare disease may have values that no other case comes near.
  bool is_gross(size_t feature, double value, size_t outcome) const;
  // The first feature by name that has such a cell, or -1.
  int32_t gross_feature(const Precedents& precedents, const double* row, size_t outcome) const;
  bool suits(const Precedents& precedents) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.low_, self.high_);
  }

 private:
  // One row a class, and a last one for all the cases; one column a feature.
  Matrix low_;
  Matrix high_;
};

}  // namespace odx
