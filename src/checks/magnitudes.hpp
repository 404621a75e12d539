// How large a column's values are, and whether they come in two sizes, as in two units.
#pragma once

#include <optional>
#include <vector>

namespace odx {

// The mean size of the values, once they are drawn in to their quantiles at 10% and 90%. Unlike a
// median, it does not jump from step to step of a coarse grid. `landmarks` are at landmark_shares.
double mean_size(const std::vector<double>& values, const std::vector<double>& landmarks);

struct TwoSizes {
  size_t count = 0;   // of the values in the smaller cluster
  double factor = 1;  // from the other cluster to that one
};

// Two clusters of like shape, a large factor apart, with next to nothing between them.
std::optional<TwoSizes> find_two_sizes(const std::vector<double>& values,
                                       const std::vector<double>& landmarks);

}  // namespace odx
