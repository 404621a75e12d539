// The cases as whole numbers on a grid of quantiles, in an order of their own. Whatever is learned
// from these alone has the same bits for any order of rows or columns, any units and any labels.
#pragma once

#include <vector>

#include "cbr/precedents.hpp"

namespace odx {

// Bounds on cost: so many cases stand for all, and so many features make a table wide.
constexpr size_t usual_sample = 4096;
constexpr size_t many_features = 500;

struct Grid {
  static constexpr int32_t steps = 256;  // from one knot to the next
  static constexpr int32_t absent = -1;
  static constexpr size_t fold_count = 4;

  // By feature: rising values of a numeric one, closer together in rank towards both ends, where
  // rare outcomes lie; and the normal score of each knot's rank.
  std::vector<std::vector<double>> knots;
  std::vector<std::vector<double>> normal_scores;
  // Every case, in an order that looks random.
  Positions order;
  // Breaks a tie between classes when nothing else can: the larger class first.
  Positions class_ranks;

  static Grid of(const Precedents& precedents, const Context& context);
  // Steps from the first knot, a category's code, or `absent`.
  int32_t position(size_t feature, double value) const;
  // The first `most` cases of the order.
  Positions sample(size_t most) const;
  // About as many, or fewer, of which the rare classes may take up to half.
  Positions sample_with_rare(const Precedents& precedents, size_t most) const;
  // By case. Each class is spread evenly over the folds, and a patient's visits stay in one.
  Positions folds(const Precedents& precedents) const;
};

}  // namespace odx
