#include "checks/marking_gaps.hpp"

#include "base/ranges.hpp"

namespace odx {

bool gaps_mark_a_class(const std::vector<double>& having, const std::vector<double>& sizes) {
  const double all = sum_of(sizes);
  const double all_having = sum_of(having);
  for (size_t c = 0; c < having.size(); ++c) {
    const double others = all - sizes[c];
    const auto marks = [&](double own, double marked) {
      return std::min(own, others) >= fewest_given_away && 2 * own >= sizes[c] &&
             marked - own <= few_exceptions * std::min(marked, others);
    };
    if (marks(having[c], all_having) || marks(sizes[c] - having[c], all - all_having)) return true;
  }
  return false;
}

}  // namespace odx
