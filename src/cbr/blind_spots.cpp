// Blanks features in the cases, to find those without which one outcome passes for another, and
// those that can be spared.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "cbr/case_base.hpp"

namespace odx {
namespace {

constexpr size_t fewest_recognised = 8;  // fewer cases of a class cannot tell
constexpr size_t most_of_a_class = 64;
constexpr size_t most_blanked_cases = 1024;

// As many of a rare class as of a common one.
Positions cases_to_blank(const Precedents& precedents, const Grid& grid) {
  const size_t quota = std::clamp(most_blanked_cases / precedents.class_count(),
                                  2 * fewest_recognised, most_of_a_class);
  std::vector<size_t> taken(precedents.class_count());
  Positions cases;
  for (const uint32_t i : grid.order) {
    const uint32_t c = precedents.classes()[i];
    if (precedents.class_sizes()[c] >= fewest_recognised && taken[c]++ < quota) cases.push_back(i);
  }
  return cases;
}

// The cases that have `feature` and are proposed rightly, in classes where most such cases are.
Positions recognised_cases(const Precedents& precedents, const Positions& cases,
                           const std::vector<Decision>& decisions, size_t feature) {
  std::vector<size_t> tried(precedents.class_count());
  std::vector<Positions> right(precedents.class_count());
  for (size_t i = 0; i < cases.size(); ++i) {
    if (is_missing(precedents.values()[cases[i]][feature])) continue;
    const uint32_t c = precedents.classes()[cases[i]];
    ++tried[c];
    if (decisions[i].best == static_cast<int32_t>(c)) right[c].push_back(cases[i]);
  }
  Positions recognised;
  for (size_t c = 0; c < right.size(); ++c) {
    if (right[c].size() < fewest_recognised || 2 * right[c].size() <= tried[c]) continue;
    recognised.insert(recognised.end(), right[c].begin(), right[c].end());
  }
  return recognised;
}

// By true class, how often each class was proposed, or missing_code.
using Proposals = std::vector<std::map<int32_t, size_t>>;

// Whether nine in ten of every class are still proposed rightly. Adds to `mistaken_for` the classes
// that are proposed for most of the cases of another.
bool stay_recognised(const Precedents& precedents, Proposals proposals,
                     std::set<uint32_t>& mistaken_for) {
  bool stay = true;
  for (int32_t truth = 0; static_cast<size_t>(truth) < proposals.size(); ++truth) {
    size_t tried = 0;
    for (const auto& [best, count] : proposals[truth]) tried += count;
    for (const auto& [best, count] : proposals[truth]) {
      if (best != missing_code && best != truth && 2 * count > tried) mistaken_for.insert(best);
    }
    const bool is_untried = tried == 0 && precedents.class_sizes()[truth] > 0;
    stay = stay && !is_untried && 10 * proposals[truth][truth] >= 9 * tried;
  }
  return stay;
}

// Whether the feature alone tells two classes apart: a number by an AUC of 0.95 or more, and a
// category by shares that overlap as little as such numbers do.
bool tells_apart(const Precedents& precedents, const Positions& cases, size_t feature, uint32_t a,
                 uint32_t b) {
  std::map<double, std::array<double, 2>> counts;
  std::array<double, 2> sizes{};
  for (const uint32_t i : cases) {
    const uint32_t c = precedents.classes()[i];
    const double value = precedents.values()[i][feature];
    if ((c != a && c != b) || is_missing(value)) continue;
    ++counts[value][c == a ? 0 : 1];
    ++sizes[c == a ? 0 : 1];
  }
  if (std::min(sizes[0], sizes[1]) < fewest_recognised) return false;
  double below = 0;
  double wins = 0;
  double overlap = 0;
  for (const auto& [value, count] : counts) {
    wins += count[0] * (below + count[1] / 2);
    below += count[1];
    overlap += std::min(count[0] / sizes[0], count[1] / sizes[1]);
  }
  if (precedents.scale(feature).categorical) return overlap <= 0.25;
  return std::max(wins, sizes[0] * sizes[1] - wins) >= 0.95 * sizes[0] * sizes[1];
}

// A classifier that makes poor use of a deciding feature loses little without it, but the row is no
// safer. So this adds the classes that are proposed for a quarter of the cases of another, which
// the feature alone would have told apart.
void add_undecided(const Precedents& precedents, const Positions& cases, size_t feature,
                   const Proposals& proposals, std::set<uint32_t>& mistaken_for) {
  for (uint32_t truth = 0; truth < proposals.size(); ++truth) {
    size_t tried = 0;
    for (const auto& [best, count] : proposals[truth]) tried += count;
    for (const auto& [best, count] : proposals[truth]) {
      if (best == missing_code || best == static_cast<int32_t>(truth) || 4 * count < tried)
        continue;
      if (tells_apart(precedents, cases, feature, truth, best)) mistaken_for.insert(best);
    }
  }
}

}  // namespace

void CaseBase::try_gaps(const Grid& grid, DecisionRule rule, const Context& context) {
  rule.floor = 0;  // it has no say in `best`
  // A gap that many cases have is an ordinary way for a row to be.
  const Positions features = filtered(heavy_features(), [&](uint32_t j) {
    return 5 * sum_of(precedents_.having(j)) >= 4 * static_cast<double>(precedents_.size());
  });
  const Positions cases = cases_to_blank(precedents_, grid);
  if (features.empty() || cases.empty()) return;
  const ReferenceRows& reference = precedents_.reference();
  const Decisions whole =
      propose_among_cases(Queries::of_training(reference, cases), rule, Breakdown::none, context);
  for (const uint32_t j : features) {
    const Positions recognised = recognised_cases(precedents_, cases, whole.rows, j);
    const Positions having =
        filtered(cases, [&](uint32_t i) { return !is_missing(precedents_.values()[i][j]); });
    const Queries blanked = without(j, Queries::of_training(reference, having));
    const Decisions decisions = propose_among_cases(blanked, rule, Breakdown::none, context);
    Proposals of_all(precedents_.class_count());
    Proposals of_recognised(precedents_.class_count());
    for (size_t i = 0; i < having.size(); ++i) {
      const uint32_t truth = precedents_.classes()[having[i]];
      ++of_all[truth][decisions.rows[i].best];
      if (contains(recognised, having[i])) ++of_recognised[truth][decisions.rows[i].best];
    }
    std::set<uint32_t> mistaken_for;
    if (stay_recognised(precedents_, of_recognised, mistaken_for)) spare_features_.push_back(j);
    add_undecided(precedents_, cases, j, of_all, mistaken_for);
    for (const uint32_t c : mistaken_for) blind_spots_.push_back({j, c});
  }
}

}  // namespace odx
