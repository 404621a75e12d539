// Chooses k, and how fast a precedent's say falls with its distance. A measure flatters the cases
// that it was learned from, so each rule is tried on others.
#include <algorithm>

#include "cbr/classifiers/vote.hpp"
#include "cbr/metric/learning.hpp"

namespace odx {
namespace {

constexpr size_t enough_trials = 1500;
constexpr size_t enough_of_a_rare_class = 300;

std::vector<VoteRule> rules_to_try(const TrainingCases& training, const Similarity& similarity) {
  if (training.options.k) return {{*training.options.k, 0}};
  std::vector<VoteRule> rules{{1, 0}};
  for (const size_t k : {3, 5, 7, 11, 15, 21, 31, 45}) {
    if (2 * k > training.precedents.size()) break;
    rules.push_back({k, 0});
    if (similarity.measure().falloff == 0) continue;
    for (const double sharpness : {0.5, 1.0, 2.0}) rules.push_back({k, sharpness});
  }
  return rules;
}

class CrossValidation {
 public:
  CrossValidation(const Precedents& precedents, std::vector<VoteRule> rules)
      : precedents_(precedents), rules_(std::move(rules)), tried_(precedents.class_count()) {}

  bool empty() const { return cases_.empty(); }
  // A rare class may ask for more trials, unless the rare classes together have had enough.
  bool has_enough() const {
    const Positions rare = precedents_.rare_classes();
    const bool lacks_one = any_of(rare, [&](uint32_t c) { return tried_[c] == 0; });
    return cases_.size() >= enough_trials && !lacks_one &&
           (rare.empty() || sum_of(take(tried_, rare)) >= enough_of_a_rare_class);
  }

  // Each of the cases leaves itself out.
  void try_on(const Similarity& similarity, const Positions& cases, const Context& context) {
    cases_.insert(cases_.end(), cases.begin(), cases.end());
    for (const uint32_t i : cases) ++tried_[precedents_.classes()[i]];
    const Queries queries = Queries::of_training(precedents_.reference(), cases);
    std::vector<Vote> votes(worker_count(context, cases.size()), Vote(similarity, context));
    const size_t first = attempts_.size();
    attempts_.resize(first + cases.size() * rules_.size());
    const auto visit = [&](size_t query, const Neighbourhood& found, size_t worker) {
      for (size_t r = 0; r < rules_.size(); ++r) {
        attempts_[first + query * rules_.size() + r] =
            mark(votes[worker].count(found, queries.exclusions[query], rules_[r]),
                 precedents_.classes()[cases[query]]);
      }
    };
    similarity.search(queries, {Reach::Kind::rows, rules_.back().k}, context, visit);
  }

  // The simplest rule whose Brier score is nearly the best.
  VoteRule choose(std::vector<Trial>& trials) const {
    std::vector<double> totals(rules_.size());
    const double rate =
        static_cast<double>(cases_.size()) / static_cast<double>(precedents_.size());
    for (size_t i = 0; i < attempts_.size(); ++i) {
      // Each class counts as among all the cases, however many of its own were tried.
      const uint32_t c = precedents_.classes()[cases_[i / rules_.size()]];
      const double weight =
          static_cast<double>(precedents_.class_sizes()[c]) / static_cast<double>(tried_[c]);
      totals[i % rules_.size()] += rate * weight * attempts_[i].brier;
    }
    // A single precedent may be mislabelled, so k = 1 must win clearly.
    totals[0] += 1;
    const double enough = 1.005 * *std::min_element(totals.begin(), totals.end()) + 1e-6;
    size_t chosen = 0;
    while (totals[chosen] > enough) ++chosen;
    for (size_t i = 0; i < cases_.size(); ++i) {
      const Attempt& attempt = attempts_[i * rules_.size() + chosen];
      if (attempt.shares.empty()) continue;
      Trial trial{
          cases_[i], precedents_.classes()[cases_[i]], std::vector<double>(tried_.size()), {}};
      for (const auto& [c, share] : attempt.shares) trial.shares[c] = share;
      trials.push_back(std::move(trial));
    }
    return rules_[chosen];
  }

 private:
  struct Attempt {
    double brier = 0;
    std::vector<std::pair<uint32_t, double>> shares;  // of the classes that have a vote
  };
  Attempt mark(const ClassScores& prediction, size_t truth) const {
    if (prediction.shares == nullptr) return {};
    Attempt attempt{1 - 2 * prediction.shares[truth], {}};
    for (uint32_t c = 0; c < tried_.size(); ++c) {
      attempt.brier += prediction.shares[c] * prediction.shares[c];
      if (prediction.shares[c] > 0) attempt.shares.emplace_back(c, prediction.shares[c]);
    }
    return attempt;
  }

  const Precedents& precedents_;
  std::vector<VoteRule> rules_;
  std::vector<size_t> tried_;  // by class
  Positions cases_;
  std::vector<Attempt> attempts_;  // by case, then by rule
};

void try_by_folds(const TrainingCases& training, const Positions& learned_from,
                  CrossValidation& validation, Context& context) {
  if (validation.has_enough()) return;
  const Positions fold_of = training.grid.folds(training.precedents);
  for (size_t fold = 0; fold < Grid::fold_count && !validation.has_enough(); ++fold) {
    Positions held_out;
    Positions others;
    for (const uint32_t i : learned_from) (fold_of[i] == fold ? held_out : others).push_back(i);
    if (held_out.empty()) continue;
    if (auto measure = learn_measure(training, others, context)) {
      validation.try_on(Similarity(training.precedents, std::move(*measure)), held_out, context);
    }
  }
}

}  // namespace

VoteRule choose_vote_rule(const TrainingCases& training, const Similarity& similarity,
                          Context& context) {
  CrossValidation validation(training.precedents, rules_to_try(training, similarity));
  if (similarity.measure().falloff > 0 && training.frozen == nullptr) {
    const Positions learned_from = cases_to_learn_from(training);
    std::vector<bool> is_learned(training.precedents.size());
    for (const uint32_t i : learned_from) is_learned[i] = true;
    Positions others = filtered(training.grid.sample(learned_from.size() + usual_sample),
                                [&](uint32_t i) { return !is_learned[i]; });
    others.resize(std::min(others.size(), usual_sample));
    validation.try_on(similarity, others, context);
    try_by_folds(training, learned_from, validation, context);
  }
  if (validation.empty()) {
    validation.try_on(similarity, training.grid.sample_with_rare(training.precedents, usual_sample),
                      context);
  }
  return validation.choose(training.trials);
}

}  // namespace odx
