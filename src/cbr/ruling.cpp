// From a classifier's ballots to proposals and refusals.
#include <algorithm>

#include "cbr/case_base.hpp"

namespace odx {
namespace {

// The classes with the largest share among those that reach their threshold, or, if none does,
// among all. Returns whether one did.
bool find_leaders(const double* shares, const std::vector<double>& thresholds, Ruling& ruling,
                  Positions& tied) {
  const size_t classes = thresholds.size();
  const auto reaches = [&](size_t c) { return shares[c] > 0 && shares[c] >= thresholds[c]; };
  bool is_reached = false;
  for (size_t c = 0; c < classes; ++c) is_reached = is_reached || reaches(c);
  const auto competes = [&](size_t c) { return !is_reached || reaches(c); };
  ruling.best = 0;
  ruling.share = 0;
  for (size_t c = 0; c < classes; ++c) {
    if (!competes(c) || !(shares[c] > ruling.share)) continue;
    ruling.best = static_cast<int32_t>(c);
    ruling.share = shares[c];
  }
  for (uint32_t c = 0; c < classes; ++c) {
    if (static_cast<int32_t>(c) != ruling.best && competes(c) &&
        are_tied(shares[c], ruling.share)) {
      tied.push_back(c);
    }
  }
  ruling.is_tied = !tied.empty();
  if (ruling.is_tied) tied.push_back(ruling.best);
  return is_reached;
}

}  // namespace

Rulings CaseBase::propose(const Queries& queries, const DecisionRule& decision, bool with_shares,
                          const Context& context) const {
  return propose_among_cases(precedents_.among_cases(queries), decision, with_shares, context);
}

Rulings CaseBase::propose_among_cases(const Queries& queries, const DecisionRule& decision,
                                      bool with_shares, const Context& context) const {
  const size_t classes = precedents_.class_count();
  const size_t detailed = with_shares ? queries.size() : 0;
  Rulings rulings{std::vector<Ruling>(queries.size()), Matrix(detailed, classes, missing_real),
                  Matrix(detailed, classes, 0)};
  std::vector<Positions> leaders(queries.size());
  classifier_->weigh(queries, decision, context, [&](size_t query, const Ballot& ballot) {
    const double* row = (*queries.values)[query];
    if (ballot.shares == nullptr || observed_weight(row) == 0) return;
    Ruling& ruling = rulings.rows[query];
    const bool is_reached =
        find_leaders(ballot.shares, decision.thresholds, ruling, leaders[query]);
    ruling.status = is_reached && !ruling.is_tied ? Status::ok : Status::ambiguous;
    if (ballot.is_remote) ruling.status = Status::no_precedent;
    if (!with_shares) return;
    std::copy_n(ballot.shares, classes, rulings.shares[query]);
    std::copy_n(ballot.cases, classes, rulings.cases[query]);
  });
  break_ties(queries, leaders, rulings.rows, context);
  parallel_for(context, "classifying", queries.size(), 8192, [&](size_t from, size_t to, size_t) {
    for (size_t i = from; i < to; ++i) settle((*queries.values)[i], rulings.rows[i]);
  });
  return rulings;
}

// Among tied classes, the one with the nearest case leads; among those, the one of the first rank.
void CaseBase::break_ties(const Queries& queries, const std::vector<Positions>& leaders,
                          std::vector<Ruling>& rulings, const Context& context) const {
  Positions tied;
  for (uint32_t i = 0; i < leaders.size(); ++i) {
    if (!leaders[i].empty()) tied.push_back(i);
  }
  if (tied.empty()) return;
  const Queries asked = queries.take(tied);
  std::vector<Teller> tellers(worker_count(context, tied.size()), Teller(similarity(), context));
  const auto by_rank = [&](uint32_t a, uint32_t b) { return class_ranks_[a] < class_ranks_[b]; };
  const auto visit = [&](size_t query, const Neighbourhood& found, size_t worker) {
    const Positions& classes = leaders[tied[query]];
    Positions nearest;
    double distance = 0;
    for (const Neighbour& neighbour : found) {
      if (nearest.empty()) distance = neighbour.distance;
      if (!are_tied(distance, neighbour.distance)) break;
      for (const ClassCount& tally : tellers[worker].tell(neighbour, asked.exclusions[query])) {
        if (tally.count > 0 && std::count(classes.begin(), classes.end(), tally.outcome) > 0) {
          nearest.push_back(tally.outcome);
        }
      }
    }
    const Positions& left = nearest.empty() ? classes : nearest;
    rulings[tied[query]].best =
        static_cast<int32_t>(*std::min_element(left.begin(), left.end(), by_rank));
  };
  constexpr size_t fewest_searched = 32;
  similarity().search(asked, {Reach::Kind::rows, std::max(k(), fewest_searched)}, context, visit);
}

void CaseBase::settle(const double* row, Ruling& ruling) const {
  const double observed = observed_weight(row);
  const bool has_best = ruling.best != missing_code;
  ruling.gross_feature =
      fences_.gross_feature(precedents_, row, has_best ? ruling.best : precedents_.class_count());
  if (ruling.gross_feature != missing_code) {
    ruling.status = Status::no_precedent;
  } else if (is_thin(row)) {
    ruling.status = Status::insufficient_data;
  } else if (ruling.status != Status::no_precedent) {
    const auto spot = std::find_if(blind_spots_.begin(), blind_spots_.end(), [&](BlindSpot each) {
      return static_cast<int32_t>(each.outcome) == ruling.best && is_missing(row[each.feature]);
    });
    if (spot != blind_spots_.end()) {
      ruling.status = Status::insufficient_data;
      ruling.needed_feature = static_cast<int32_t>(spot->feature);
    }
  }
  if (!has_best) return;
  ruling.confidence = confidence_(ruling.share);
  // The trials may show that a share understates the chance, but only for rows like theirs.
  if (ruling.confidence > ruling.share) {
    const bool is_judged = ruling.status == Status::ok || ruling.status == Status::ambiguous;
    const double likeness = is_judged ? std::clamp(observed / least_weight_ - 1, 0.0, 1.0) : 0;
    ruling.confidence = ruling.share + likeness * (ruling.confidence - ruling.share);
  }
  // Tied classes are each as likely as the other.
  if (ruling.is_tied) ruling.confidence = std::min(ruling.confidence, 0.5);
}

// Under half the usual weight, unless next to nothing is missing but one spare feature.
bool CaseBase::is_thin(const double* row) const {
  const double observed = observed_weight(row);
  if (observed >= least_weight_) return false;
  constexpr double nearly_all = 0.95;
  return std::none_of(spare_features_.begin(), spare_features_.end(), [&](uint32_t j) {
    return is_missing(row[j]) && observed >= nearly_all * (2 * least_weight_ - stakes_[j]);
  });
}

double CaseBase::observed_weight(const double* row) const {
  double weight = 0;
  for (size_t j = 0; j < stakes_.size(); ++j) weight += is_missing(row[j]) ? 0 : stakes_[j];
  return weight;
}

}  // namespace odx
