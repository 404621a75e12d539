// How far groups of rows differ in the size of their numbers, as different tests do.
#pragma once

#include "schema/records/survey.hpp"

namespace odx {

// Logarithms of the numbers' sizes, on which a wild value counts for little. Missing ones stay so.
std::vector<double> log_sizes(const std::vector<double>& numbers);

struct Separation {
  double share = 0;  // of the variance that the groups explain: the adjusted R squared
  double ratio = 1;  // between the typical sizes of the largest and the smallest group
  std::vector<double> means;

  Separation(const Partition& groups, const std::vector<double>& sizes);
};

// Within the groups.
double partial_correlation(const Partition& groups, const std::vector<double>& first,
                           const std::vector<double>& second);

}  // namespace odx
