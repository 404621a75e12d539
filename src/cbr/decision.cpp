// From a classifier's predictions to proposals and refusals.
#include <algorithm>
#include <array>

#include "cbr/case_base.hpp"

namespace odx {
namespace {

// A lead of under a tenth of what the next three classes hold together is a near-tie.
bool leads_clearly(const std::vector<double>& claims, size_t best) {
  constexpr double least_lead = 0.1;
  std::array<double, 3> next{};  // the largest first
  for (size_t c = 0; c < claims.size(); ++c) {
    double claim = c == best ? 0 : claims[c];
    for (double& held : next) {
      if (claim > held) std::swap(claim, held);
    }
  }
  return claims[best] - next[0] > least_lead * sum_of(next);
}

// Finds the class with the largest claim. Returns the classes that tie for that, if several do.
Positions find_leaders(const std::vector<double>& claims, Decision& decision) {
  const auto best = std::max_element(claims.begin(), claims.end());
  decision.best = static_cast<int32_t>(best - claims.begin());
  const auto leads = [&](double claim) { return are_tied(claim, *best); };
  decision.is_tied = count_if(claims, leads) > 1;
  if (!decision.is_tied) return {};
  return positions_where(claims.size(), [&](uint32_t c) { return leads(claims[c]); });
}

}  // namespace

Decisions CaseBase::propose(const Queries& queries, const DecisionRule& rule, Breakdown breakdown,
                            const Context& context) const {
  return propose_among_cases(precedents_.among_cases(queries), rule, breakdown, context);
}

Decisions CaseBase::propose_among_cases(const Queries& queries, const DecisionRule& rule,
                                        Breakdown breakdown, const Context& context,
                                        const Onlooker& onlooker) const {
  const size_t classes = precedents_.class_count();
  const auto rows_for = [&](Breakdown least) { return breakdown >= least ? queries.size() : 0; };
  Decisions decisions{std::vector<Decision>(queries.size()),
                      Matrix(rows_for(Breakdown::all), classes, missing_real),
                      Matrix(rows_for(Breakdown::chances), classes, missing_real),
                      Matrix(rows_for(Breakdown::all), classes, 0)};
  struct alignas(128) Scratch {
    std::vector<double> chances, claims;
    std::vector<Tie> ties;
  };
  std::vector<Scratch> scratches(worker_count(context, queries.size()));
  const auto decide = [&](size_t query, const ClassScores& prediction, size_t worker) {
    const double* row = (*queries.values)[query];
    const double observed = observed_weight(row);
    if (prediction.shares == nullptr || observed == 0) return;
    Decision& decision = decisions.rows[query];
    auto& [chances, claims, ties] = scratches[worker];
    chances.resize(classes);
    find_chances(row, observed, prediction.shares, chances);
    claims = chances;
    const bool is_reached = rule.to_claims(prediction.cases, claims);
    const Positions tied = find_leaders(claims, decision);
    const bool is_clear = leads_clearly(claims, decision.best);
    decision.status = is_reached && is_clear ? Status::ok : Status::ambiguous;
    if (is_reached && !is_clear) {
      const auto likeliest = std::max_element(chances.begin(), chances.end()) - chances.begin();
      decision.is_levelled = leads_clearly(chances, static_cast<size_t>(likeliest));
    }
    decision.share = prediction.shares[decision.best];
    decision.confidence = chances[decision.best];
    // Any of the tied classes may come to lead.
    for (const uint32_t c : tied)
      decision.confidence = std::min({decision.confidence, chances[c], 0.5});
    if (decision.is_tied) ties.push_back({static_cast<uint32_t>(query), tied});
    if (prediction.is_remote) decision.status = Status::no_precedent;
    if (breakdown == Breakdown::none) return;
    std::copy_n(chances.data(), classes, decisions.chances[query]);
    if (breakdown == Breakdown::chances) return;
    std::copy_n(prediction.shares, classes, decisions.shares[query]);
    std::copy_n(prediction.cases, classes, decisions.cases[query]);
  };
  classifier_->weigh_watched(queries, rule, context, decide, onlooker);
  std::vector<Tie> ties;
  for (const Scratch& each : scratches) ties.insert(ties.end(), each.ties.begin(), each.ties.end());
  break_ties(queries, ties, decisions.rows, context);
  parallel_each(context, "classifying", queries.size(), 8192,
                [&](size_t i, size_t) { settle((*queries.values)[i], decisions.rows[i]); });
  return decisions;
}

// Among tied classes, the one with the nearest case leads; among those, the one of the first rank.
void CaseBase::break_ties(const Queries& queries, const std::vector<Tie>& ties,
                          std::vector<Decision>& decisions, const Context& context) const {
  const Positions tied = mapped(ties, &Tie::query);
  if (tied.empty()) return;
  const Queries asked = queries.take(tied);
  std::vector<OutcomeCounter> counters(worker_count(context, tied.size()),
                                       OutcomeCounter(similarity(), context));
  const auto by_rank = [&](uint32_t a, uint32_t b) { return class_ranks_[a] < class_ranks_[b]; };
  const auto visit = [&](size_t query, const Neighbourhood& found, size_t worker) {
    const Positions& classes = ties[query].classes;
    Positions nearest;
    double distance = 0;
    for (const Neighbour& neighbour : found) {
      if (nearest.empty()) distance = neighbour.distance;
      if (!are_tied(distance, neighbour.distance)) break;
      for (const ClassCount& tally : counters[worker].count(neighbour, asked.exclusions[query])) {
        if (tally.count > 0 && contains(classes, tally.outcome)) nearest.push_back(tally.outcome);
      }
    }
    const Positions& left = nearest.empty() ? classes : nearest;
    decisions[tied[query]].best =
        static_cast<int32_t>(*std::min_element(left.begin(), left.end(), by_rank));
  };
  constexpr size_t fewest_searched = 32;
  similarity().search(asked, {Reach::Kind::rows, std::max(k(), fewest_searched)}, context, visit);
}

void CaseBase::settle(const double* row, Decision& decision) const {
  const bool has_best = decision.best != missing_code;
  decision.gross_feature =
      fences_.gross_feature(precedents_, row, has_best ? decision.best : precedents_.class_count());
  if (decision.gross_feature != missing_code) {
    decision.status = Status::no_precedent;
  } else if (is_thin(row)) {
    decision.status = Status::insufficient_data;
  } else if (decision.status != Status::no_precedent) {
    const auto spot = std::find_if(blind_spots_.begin(), blind_spots_.end(), [&](BlindSpot each) {
      return static_cast<int32_t>(each.outcome) == decision.best && is_missing(row[each.feature]);
    });
    if (spot != blind_spots_.end()) {
      decision.status = Status::insufficient_data;
      decision.needed_feature = static_cast<int32_t>(spot->feature);
    }
  }
  // The trials may show that a share understates the chance, but only for rows like theirs.
  if (decision.status == Status::no_precedent) {
    decision.confidence = std::min(decision.confidence, decision.share);
  }
}

// Under half the usual weight, unless next to nothing is missing but one spare feature.
bool CaseBase::is_thin(const double* row) const {
  const double observed = observed_weight(row);
  if (observed >= least_weight_) return false;
  constexpr double nearly_all = 0.95;
  return !any_of(spare_features_, [&](uint32_t j) {
    return is_missing(row[j]) && observed >= nearly_all * (2 * least_weight_ - stakes_[j]);
  });
}

double CaseBase::observed_weight(const double* row) const {
  double weight = 0;
  for (size_t j = 0; j < stakes_.size(); ++j) weight += is_missing(row[j]) ? 0 : stakes_[j];
  return weight;
}

}  // namespace odx
