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
  // With fewer columns to go by, the same distance says less.
  const bool is_weighted = rule.sharpness > 0 && falloff_ > 0;
  const double decay = is_weighted ? rule.sharpness / falloff_ / space_->stretch(found.query) : 0;
  const uint16_t* lone_classes = counter_.duplicates().lone_classes.data();
  const auto say_at = [&](size_t i) {
    return is_weighted ? std::exp(decay * (found[0].distance - found[i].distance)) : 1;
  };
  const auto is_lone = [&](const Neighbour& each) {
    return lone_classes[each.row] != Duplicates::shared;
  };
  double total = 0;
  const Neighbourhood voters{found.query, found.first, std::min(found.size, rule.k)};
  const bool ends_in_a_tie =
      found.size > rule.k && are_tied(found[rule.k - 1].distance, found[rule.k].distance);
  if (!ends_in_a_tie && all_of(voters, is_lone)) {
    // Each has one whole place.
    for (size_t i = 0; i < voters.size; ++i) {
      const double say = say_at(i);
      total += say;
      shares_[lone_classes[found[i].row]] += say;
      ++cases_[lone_classes[found[i].row]];
    }
  } else {
    tie_weights(found, rule.k, Aggregate::mean, places_);
    for (size_t i = 0; i < found.size && places_[i] > 0; ++i) {
      const double say = places_[i] * say_at(i);
      total += say;
      for (const ClassCount& tally : counter_.count(found[i], exclusion)) {
        shares_[tally.outcome] += say / found[i].count * tally.count;
        cases_[tally.outcome] += tally.count;
      }
    }
  }
  for (double& share : shares_) share = std::min(share / total, 1.0);
  return {shares_.data(), cases_.data()};
}

}  // namespace odx
