// Tells a grossly outlying cell from one that is merely rare, whatever its column's weight.
#pragma once

#include <vector>

#include "cbr/precedents.hpp"

namespace odx {

// The distance past which a row is unlike the cases, which have `distances`; 0 if nearly all are 0.
double remote_distance(std::vector<double> distances);

class Fences {
 public:
  Fences() = default;
  explicit Fences(const Precedents& precedents, const Context& context);

  // Whether a cell lies outside the fences of all the cases, and outside those of the cases of
  // class `outcome` too: a rare disease may have values that no other case comes near.
  bool is_gross(size_t feature, double value, size_t outcome) const;
  // The first feature by name that has such a cell, or -1.
  int32_t gross_feature(const Precedents& precedents, const double* row, size_t outcome) const;
  bool has_gross_cell(const Precedents& precedents, size_t of_case) const {
    return gross_feature(precedents, precedents.values()[of_case], precedents.classes()[of_case]) >=
           0;
  }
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
