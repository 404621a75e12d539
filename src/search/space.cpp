#include "search/space.hpp"

namespace odx {

double Space::stretch(const double* query) const {
  if (!has_missing(query, axes.size())) return 1;
  const bool squared = metric == Metric::euclidean;
  double all = 0;
  double observed = 0;
  for (size_t j = 0; j < axes.size(); ++j) {
    const double part = squared ? axes[j].weight * axes[j].weight : axes[j].weight;
    all += part;
    observed += is_missing(query[j]) ? 0 : part;
  }
  if (observed == 0) return 1;
  return squared ? std::sqrt(all / observed) : all / observed;
}

}  // namespace odx
