#include "cbr/classifiers/vote.hpp"

#include <algorithm>

#include "detectors/tie_weights.hpp"

namespace odx {

Vote::Vote(const Similarity& similarity, const Context& context)
    : space_(&similarity.index(context).space()),
      falloff_(similarity.measure().falloff),
      counter_(similarity, context),
      shares_(similarity.precedents().class_count()),
      cases_(shares_.size()) {}

ClassScores Vote::count(const Neighbourhood& found, const Exclusion& exclusion,
                        const VoteRule& rule) {
  if (found.size == 0) return {};
  std::fill(shares_.begin(), shares_.end(), 0);
  std::fill(cases_.begin(), cases_.end(), 0);
  tie_weights(found, rule.k, Aggregate::mean, places_);
  // With fewer columns to go by, the same distance says less.
  const bool is_weighted = rule.sharpness > 0 && falloff_ > 0;
  const double decay = is_weighted ? rule.sharpness / falloff_ / space_->stretch(found.query) : 0;
  double total = 0;
  for (size_t i = 0; i < found.size && places_[i] > 0; ++i) {
    double say = places_[i] / found[i].count;
    if (is_weighted) say *= std::exp(decay * (found[0].distance - found[i].distance));
    for (const ClassCount& tally : counter_.count(found[i], exclusion)) {
      shares_[tally.outcome] += say * tally.count;
      cases_[tally.outcome] += tally.count;
    }
    total += say * found[i].count;
  }
  for (double& share : shares_) share = std::min(share / total, 1.0);
  return {shares_.data(), cases_.data()};
}

}  // namespace odx
