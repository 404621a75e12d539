// Chooses k, and how fast a precedent's say falls with its distance. A measure flatters the cases
// that it was learned from, so each rule is tried on others.
#include <algorithm>
#include <unordered_map>

#include "cbr/classifiers/vote.hpp"
#include "cbr/metric/learning.hpp"

namespace odx {
namespace {

constexpr size_t most_trials = 4096;
constexpr size_t enough_trials = 1500;
constexpr size_t folds = 4;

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
  explicit CrossValidation(std::vector<VoteRule> rules) : rules_(std::move(rules)) {}

  size_t size() const { return attempts_.size() / rules_.size(); }

  // Each of the cases leaves itself out.
  void try_on(const Similarity& similarity, const Positions& cases, const Context& context) {
    const Precedents& precedents = similarity.precedents();
    const Queries queries = Queries::of_training(precedents.reference(), cases);
    std::vector<Vote> votes(worker_count(context, cases.size()), Vote(similarity, context));
    const size_t first = attempts_.size();
    attempts_.resize(first + cases.size() * rules_.size());
    const auto visit = [&](size_t query, const Neighbourhood& found, size_t worker) {
      for (size_t r = 0; r < rules_.size(); ++r) {
        attempts_[first + query * rules_.size() + r] =
            mark(votes[worker].count(found, queries.exclusions[query], rules_[r]),
                 precedents.class_count(), precedents.classes()[cases[query]]);
      }
    };
    similarity.search(queries, {Reach::Kind::rows, rules_.back().k}, context, visit);
  }

  // The simplest rule whose Brier score is nearly the best.
  VoteRule choose(std::vector<Trial>& trials) const {
    std::vector<double> totals(rules_.size());
    for (size_t i = 0; i < attempts_.size(); ++i) totals[i % rules_.size()] += attempts_[i].brier;
    // A single precedent may be mislabelled, so k = 1 must win clearly.
    totals[0] += 1;
    const double enough = 1.005 * *std::min_element(totals.begin(), totals.end()) + 1e-6;
    size_t chosen = 0;
    while (totals[chosen] > enough) ++chosen;
    for (size_t i = chosen; i < attempts_.size(); i += rules_.size()) {
      if (attempts_[i].trial.share > 0) trials.push_back(attempts_[i].trial);
    }
    return rules_[chosen];
  }

 private:
  struct Attempt {
    double brier = 0;
    Trial trial{0, 0};
  };
  static Attempt mark(const ClassScores& prediction, size_t classes, size_t truth) {
    if (prediction.shares == nullptr) return {};
    const double most = *std::max_element(prediction.shares, prediction.shares + classes);
    double brier = 1 - 2 * prediction.shares[truth];
    double leaders = 0;
    for (size_t c = 0; c < classes; ++c) {
      brier += prediction.shares[c] * prediction.shares[c];
      leaders += are_tied(prediction.shares[c], most) ? 1 : 0;
    }
    return {brier, {most, are_tied(prediction.shares[truth], most) ? 1 / leaders : 0}};
  }

  std::vector<VoteRule> rules_;
  std::vector<Attempt> attempts_;  // by case, then by rule
};

// A patient's visits stay in one fold.
Positions folds_of(const Precedents& precedents, const Positions& cases) {
  std::unordered_map<int32_t, uint32_t> of_patient;
  Positions fold_of;
  for (const uint32_t i : cases) {
    const int32_t patient = precedents.reference().patient(i);
    const uint32_t next = fold_of.size() % folds;
    fold_of.push_back(patient < 0 ? next : of_patient.emplace(patient, next).first->second);
  }
  return fold_of;
}

void try_by_folds(const TrainingCases& training, const Positions& learned_from,
                  CrossValidation& validation, Context& context) {
  const Positions fold_of = folds_of(training.precedents, learned_from);
  for (size_t fold = 0; fold < folds && validation.size() < enough_trials; ++fold) {
    Positions held_out;
    Positions others;
    for (size_t i = 0; i < learned_from.size(); ++i) {
      (fold_of[i] == fold ? held_out : others).push_back(learned_from[i]);
    }
    if (held_out.empty()) continue;
    if (auto measure = learn_measure(training, others, context)) {
      validation.try_on(Similarity(training.precedents, std::move(*measure)), held_out, context);
    }
  }
}

}  // namespace

VoteRule choose_vote_rule(const TrainingCases& training, const Similarity& similarity,
                          Context& context) {
  CrossValidation validation(rules_to_try(training, similarity));
  if (similarity.measure().falloff > 0 && training.frozen == nullptr) {
    const Positions learned_from = cases_to_learn_from(training);
    Positions others = training.grid.sample(learned_from.size() + most_trials);
    others.erase(others.begin(), others.begin() + static_cast<ptrdiff_t>(learned_from.size()));
    validation.try_on(similarity, others, context);
    try_by_folds(training, learned_from, validation, context);
  }
  if (validation.size() == 0)
    validation.try_on(similarity, training.grid.sample(most_trials), context);
  return validation.choose(training.trials);
}

}  // namespace odx
