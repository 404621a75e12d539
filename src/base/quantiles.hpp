// Quantiles by linear interpolation between order statistics (R's type 7), and sorting.
#pragma once

#include <cstddef>
#include <vector>

namespace odx {

// Of values in ascending order; NaN if there are none.
double sorted_quantile(const std::vector<double>& sorted, double probability);

// Of values in any order, none of them NaN, in linear time. May reorder them.
std::vector<double> quantiles(std::vector<double>& values,
                              const std::vector<double>& probabilities);
double quantile(std::vector<double>& values, double probability);

// Ascending, and several times as fast as std::sort. None may be NaN.
void sort_values(std::vector<double>& values);

}  // namespace odx
