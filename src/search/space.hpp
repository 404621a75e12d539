// The distance between two scaled rows. These definitions are what every search must reproduce.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "base/matrix.hpp"

namespace odx {

enum class Metric : uint8_t { euclidean, manhattan };

// Distances this close, relative to the larger, are tied.
constexpr double tie_tolerance = 1e-9;
inline bool are_tied(double nearer, double farther) {
  return farther - nearer <= tie_tolerance * farther;
}
// Within `limit`, or tied with it.
inline bool is_in_reach(double distance, double limit) {
  return distance <= limit || are_tied(limit, distance);
}

// No coordinate is larger in size, so sums of squares stay finite.
constexpr double largest_coordinate = 1e150;

struct Axis {
  bool categorical = false;  // its coordinates are codes
  double mismatch = 1;       // the difference between two categories
  // A stored row that lacks this number stands for a typical row: at `fill`, give or take `gap`.
  double fill = 0;
  double gap = 1;
  double weight = 1;  // how much of a row is lost with this cell

  // `query` is not missing. A gap in the stored row never makes it look near.
  double difference(double query, double stored) const {
    if (categorical) return query == stored ? 0 : mismatch;
    if (is_missing(stored)) return std::sqrt((query - fill) * (query - fill) + gap * gap);
    return std::abs(query - stored);
  }
};

// The distance is the metric's norm of the differences along the axes that the query has, times
// stretch(query).
struct Space {
  Metric metric = Metric::euclidean;
  std::vector<Axis> axes;

  // Makes up for the query's missing cells: the norm of all the weights over the norm of those of
  // its observed axes. Exactly 1 for a complete row, and for one with no weight at all.
  double stretch(const double* query) const;
};

}  // namespace odx
