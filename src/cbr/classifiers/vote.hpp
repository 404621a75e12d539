// The vote of the nearest cases. Cases tied for the last places share them, and each copy of a case
// has a vote of its own.
#pragma once

#include <vector>

#include "base/limits.hpp"
#include "cbr/classifiers/classifier.hpp"

namespace odx {

// For one thread.
class Vote {
 public:
  Vote(const Similarity& similarity, const Context& context);
  // Valid until the next call. `found` may reach beyond the rule's k.
  ClassScores count(const Neighbourhood& found, const Exclusion& exclusion, const VoteRule& rule);

 private:
  const Space* space_;
  double falloff_;
  OutcomeCounter counter_;
  std::vector<double> places_;
  std::vector<double> shares_;
  std::vector<double> cases_;
};

// The rule that serves best on cases that `similarity` did not learn from, or the user's k. Adds
// those cases' trials to `training`.
VoteRule choose_vote_rule(const TrainingCases& training, const Similarity& similarity,
                          Context& context);

}  // namespace odx
