// Quantiles by linear interpolation between order statistics (R's type 7), sorting, and
// distinct values.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace odx {

// Of values in ascending order; NaN if there are none.
double sorted_quantile(const std::vector<double>& sorted, double probability);

// Of values in any order, none of them NaN, in linear time. May reorder them.
std::vector<double> quantiles(std::vector<double>& values,
                              const std::vector<double>& probabilities);
double quantile(std::vector<double>& values, double probability);

// As std::lower_bound, but with no branch on the values, which a CPU could not predict.
inline size_t count_below(const std::vector<double>& sorted, double value) {
  if (sorted.empty()) return 0;
  size_t first = 0;
  for (size_t count = sorted.size(); count > 1; count -= count / 2) {
    first += count / 2 * static_cast<size_t>(sorted[first + count / 2 - 1] < value);
  }
  return first + static_cast<size_t>(sorted[first] < value);
}

// Ascending, and several times as fast as std::sort. None may be NaN.
void sort_values(std::vector<double>& values);

struct ValueCount {
  double value = 0;
  size_t count = 0;
};

// The distinct values, ascending.
std::vector<ValueCount> value_counts(std::vector<double> values);

// The median difference between neighbours among the distinct values [begin, end); 0 with none.
double median_gap(const std::vector<ValueCount>& counts, size_t begin, size_t end);

// Of at least one value, and no NaN.
std::pair<double, double> least_and_greatest(const std::vector<double>& values);

// The difference between the values, if there are no more than two distinct ones.
std::optional<double> flag_step(const std::vector<double>& values);

}  // namespace odx
