// What a case base learns from classifying its own cases.
#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "cbr/case_base.hpp"

namespace odx {
namespace {

// Some of the cases from before a pruning. Each leaves out what is kept of its patient.
Queries earlier_cases(const Precedents& before, const Positions& sample, const Positions& kept,
                      const Precedents& after) {
  std::unordered_map<int64_t, Exclusion> of_patient;
  for (uint32_t i = 0; i < after.size(); ++i) {
    of_patient[before.reference().unit(kept[after.rows()[i]])] = after.reference().self(i);
  }
  Queries queries = Queries::of_training(before.reference(), sample);
  for (size_t i = 0; i < sample.size(); ++i) {
    const auto found = of_patient.find(before.reference().unit(sample[i]));
    queries.exclusions[i] = found == of_patient.end() ? Exclusion{-1, -1} : found->second;
  }
  return queries;
}

// A learned weight is the mean square of the difference between two cases that have the cell. Here
// the pairs in which one lacks it count too, at the cost that the distance gives them. Each class
// asks equally often, so that a cell that only a rare class has shows what it does for that class.
std::vector<double> weights_with_gaps(const CaseMeasure& measure, const Precedents& precedents) {
  std::vector<double> weights = mapped(measure.scaling.features, &FeatureScale::weight);
  for (const Warp& warp : measure.warps) {
    double& weight = weights[warp.feature];
    std::vector<double> having = precedents.having(warp.feature);
    const double seen = sum_of(having) / static_cast<double>(precedents.size());
    for (size_t c = 0; c < having.size(); ++c) {
      having[c] /= std::max(1.0, static_cast<double>(precedents.class_sizes()[c]));
    }
    sort_values(having);  // so that the sum does not depend on the labels
    const double of_a_gap =
        warp.knots.empty() ? warp.mismatch * warp.mismatch : weight / 2 + warp.gap * warp.gap;
    weight = sum_of(having) * (seen * weight + (1 - seen) * of_a_gap);
  }
  return weights;
}

}  // namespace

void CaseBase::tune(const CaseOptions& options, const DecisionRule& rule, const Grid& grid,
                    std::vector<Trial>& trials, const Context& context) {
  tuned_on_ = precedents_.size();
  const auto ask = [&](const Positions& cases) {
    return Queries::of_training(precedents_.reference(), cases);
  };
  // A user who gives k or the weights has said how the cases are to decide.
  const bool with_risks = similarity().measure().falloff > 0 && !options.k;
  calibrate({precedents_, grid, ask}, with_risks, trials, context);
  if (!options.has_weights) try_gaps(grid, rule, context);
}

void CaseBase::calibrate(const Trying& trying, bool with_risks, std::vector<Trial>& trials,
                         const Context& context) {
  const Precedents& source = trying.source;
  if (trials.empty()) {
    const Positions sample = trying.grid.sample_with_rare(source, usual_sample);
    trials = try_cases(trying.ask(sample), source, sample, context);
  }
  const HeldOutRisks held_out =
      with_risks ? HeldOutRisks::fit(source, trying.grid, context) : HeldOutRisks{};
  risks_ = RiskScores::mean_of(held_out.by_fold);
  held_out.score(source, trials);
  chances_ = Chances(trials, source.real_class_sizes(), kind_->has_posteriors);
  calibrate_gaps(trying, held_out, context);
  // The rows that are left to the main calibration are the more complete ones.
  const std::vector<Trial> left = filtered(trials, [&](const Trial& trial) {
    return gap_of(source.values()[trial.of_case]) == nullptr;
  });
  if (left.size() == trials.size() || 2 * left.size() < trials.size()) return;
  std::vector<double> sizes = source.real_class_sizes();
  std::vector<double> all(sizes.size(), 1);
  std::vector<double> kept = all;
  for (const Trial& trial : trials) ++all[trial.truth];
  for (const Trial& trial : left) ++kept[trial.truth];
  for (size_t c = 0; c < sizes.size(); ++c) sizes[c] *= kept[c] / all[c];
  chances_ = Chances(left, sizes, kind_->has_posteriors);
}

void CaseBase::keep_tuning(const CaseBase& frozen, const Pruning* pruning, const Context& context) {
  tuned_on_ = frozen.tuned_on_;
  risks_ = frozen.risks_;
  chances_ = frozen.chances_;
  gap_chances_ = frozen.gap_chances_;
  blind_spots_ = frozen.blind_spots_;
  spare_features_ = frozen.spare_features_;
  is_pruned_ = frozen.is_pruned_ || pruning != nullptr;
  if (pruning == nullptr || frozen.is_pruned_) return;
  // Pruning keeps the hard cases, so votes get closer. Only the kept and the deleted cases together
  // are a fair sample by which to tell what a share is now worth.
  const Precedents& before = frozen.precedents_;
  const auto ask = [&](const Positions& cases) {
    return earlier_cases(before, cases, pruning->kept, precedents_);
  };
  std::vector<Trial> trials;
  calibrate({before, pruning->grid, ask}, !risks_.empty(), trials, context);
}

std::vector<Trial> CaseBase::try_cases(const Queries& queries, const Precedents& source,
                                       const Positions& cases, const Context& context) const {
  std::vector<Trial> trials(cases.size());
  classifier_->weigh(queries, {}, context, [&](size_t query, const ClassScores& scores, size_t) {
    if (scores.shares == nullptr || observed_weight((*queries.values)[query]) == 0) return;
    trials[query] = {cases[query],
                     source.classes()[cases[query]],
                     {scores.shares, scores.shares + precedents_.class_count()},
                     {}};
  });
  return filtered(std::move(trials), [](const Trial& trial) { return !trial.shares.empty(); });
}

void CaseBase::weigh_features(const Grid& grid, const std::vector<Trial>& trials) {
  const CaseMeasure& measure = similarity().measure();
  if (measure.warps.empty()) return;
  const std::vector<double> in_distance = weights_with_gaps(measure, precedents_);
  const std::vector<double> in_risks =
      risks_.importance(precedents_, grid.sample_with_rare(precedents_, usual_sample));
  const double distance_total = sum_of(in_distance);
  const double risk_total = sum_of(in_risks);
  const double part = risk_total > 0 ? chances_.part_of_risks(trials) : 0;
  const auto count = static_cast<double>(precedents_.named_order().size());
  for (size_t j = 0; j < weights_.size() && distance_total > 0; ++j) {
    weights_[j] = count * ((1 - part) * in_distance[j] / distance_total +
                           (part > 0 ? part * in_risks[j] / risk_total : 0));
  }
}

void CaseBase::note_unproposed(const Schema& schema, const DecisionRule& rule,
                               const std::vector<Trial>& trials, Context& context) const {
  constexpr double next_to_never = 0.1;
  const std::vector<size_t>& sizes = precedents_.class_sizes();
  const std::vector<double> cases = precedents_.real_class_sizes();
  std::vector<double> tried(sizes.size());
  std::vector<double> found(sizes.size());
  std::vector<double> chances(sizes.size());
  for (const Trial& trial : trials) {
    chances_(trial.shares.data(), trial.risks.empty() ? nullptr : trial.risks.data(), sizes.size(),
             chances.data());
    rule.to_claims(cases.data(), chances);
    ++tried[trial.truth];
    found[trial.truth] +=
        chances[trial.truth] == *std::max_element(chances.begin(), chances.end()) ? 1 : 0;
  }
  const Positions missed = positions_where(sizes.size(), [&](uint32_t c) {
    return sizes[c] >= Precedents::fewest_of_a_class && found[c] < next_to_never * tried[c];
  });
  if (missed.empty()) return;
  const double even = *std::max_element(cases.begin(), cases.end()) / cases[missed.front()];
  context.note(concat(
      "Of the outcomes, ", quoted_list(take(schema.outcomes.labels, missed)),
      " would next to never be proposed: for over nine in ten such cases, another is likelier. ",
      "Rank the rows by their votes, or say in \"costs\" how much worse it is to miss one; at ",
      std::max<int64_t>(2, std::llround(even)), ", ",
      in_quotes(schema.outcomes.labels[missed.front()]),
      " would count for about as much as the commonest outcome."));
}

}  // namespace odx
