#include "cbr/estimates/far_outcomes.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "checks/sentinels.hpp"
#include "detectors/tie_weights.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

constexpr size_t witnesses = 5;

// A long tail is part of the mean, but one slipped decimal must not be: an outcome may lie beyond
// the middle 98% by twice their range.
struct OutcomeBulk {
  double low;
  double high;

  static OutcomeBulk of(std::vector<double> values) {
    sort_values(values);
    const size_t tail = values.size() < 10 ? 0 : 1 + values.size() / 100;
    return {values[tail], values[values.size() - 1 - tail]};
  }
  double draw_in(double value) const {
    const double reach = high > low ? 2 * (high - low) : HUGE_VAL;
    return std::clamp(value, low - reach, high + reach);
  }
  bool is_far(double value) const { return draw_in(value) != value; }
};

// For each of `cases`, the nearest ones of other patients.
std::vector<CaseShares> witnesses_of(const CaseBase& base, const Positions& cases,
                                     const Context& context) {
  std::vector<CaseShares> lists(cases.size());
  if (cases.empty()) return lists;
  const Queries queries = Queries::of_training(base.precedents().reference(), cases);
  const Index& index = base.similarity().index(context);
  const auto visit = [&](size_t query, const Neighbourhood& found, size_t) {
    if (found.size == 0) return;
    lists[query] = shares_of_cases(index, found, queries.exclusions[query], witnesses);
  };
  base.similarity().search(queries, {Reach::Kind::rows, witnesses}, context, visit);
  return lists;
}

// Whether the neighbours of a code's cases have it too, at least halfway from chance to always.
bool is_borne_out(double code, const CaseBase& base, const std::vector<double>& outcomes,
                  const Context& context) {
  constexpr size_t most_asked = 1000;
  const Positions coded =
      positions_where(outcomes.size(), [&](size_t i) { return outcomes[i] == code; });
  const size_t step = 1 + coded.size() / most_asked;
  const Positions asked =
      take(coded, positions_where(coded.size(), [&](size_t i) { return i % step == 0; }));
  double alike = 0;
  for (const CaseShares& shares : witnesses_of(base, asked, context)) {
    for (const auto& [i, share] : shares) alike += outcomes[i] == code ? share : 0;
  }
  const double chance = static_cast<double>(coded.size()) / static_cast<double>(outcomes.size());
  return alike / static_cast<double>(asked.size()) >= (1 + chance) / 2;
}

std::string listed_codes(const std::vector<double>& codes, const char* separator) {
  std::string text;
  for (const double code : codes) text += concat(text.empty() ? "" : separator, exact_text(code));
  return text;
}

}  // namespace

CaseShares shares_of_cases(const Index& index, const Neighbourhood& found,
                           const Exclusion& exclusion, size_t k) {
  constexpr size_t most_copies = 256;
  std::vector<double> weights;
  tie_weights(found, k, Aggregate::mean, weights);
  CaseShares shares;
  Positions copies;
  for (size_t n = 0; n < found.size; ++n) {
    copies.clear();
    index.members(found[n], exclusion, most_copies, copies);
    for (const uint32_t i : copies) {
      shares.emplace_back(i, weights[n] / static_cast<double>(copies.size()));
    }
  }
  return shares;
}

std::vector<double> stray_codes(const Schema& schema, const CaseBase& base,
                                const std::vector<double>& outcomes, Context& context) {
  std::vector<double> sorted = outcomes;
  sort_values(sorted);
  const Sentinels found = find_sentinels(Numbers(outcomes), sorted_quantile(sorted, 0.975));
  if (found.count == 0) return {};
  const OutcomeBulk bulk = OutcomeBulk::of(
      filtered(outcomes, [&](double value) { return !contains(found.codes, value); }));
  // A pile of zeros is often real, as among costs.
  std::vector<double> strays = filtered(found.codes, [&](double code) {
    return code != 0 && bulk.is_far(code) && !is_borne_out(code, base, outcomes, context);
  });
  const std::string name = schema.outcome.value_or("");
  std::vector<double> all;
  for (const Source& source : schema.sources) {
    if (source.name == name) all = source.rules.missing_numbers;
  }
  all.insert(all.end(), found.codes.begin(), found.codes.end());
  context.note(concat("The outcome ", in_quotes(name), " has ", counted(found.count, "value"),
                      " of ", listed_codes(found.codes, " or "), ", apart from the other values. ",
                      strays.empty()
                          ? ""
                          : concat("Similar cases do not bear out ", listed_codes(strays, " or "),
                                   ", so those cases are left out. "),
                      "If they mean \"not measured\", fit with the option missing = {",
                      json_string(name), ": [", listed_codes(all, ", "), "]}."));
  return strays;
}

std::vector<double> drawn_in(const Schema& schema, const CaseBase& base,
                             const std::vector<double>& outcomes, Context& context) {
  const OutcomeBulk bulk = OutcomeBulk::of(outcomes);
  const Positions distant =
      positions_where(outcomes.size(), [&](size_t i) { return bulk.is_far(outcomes[i]); });
  std::vector<CaseShares> lists = witnesses_of(base, distant, context);
  std::vector<double> drawn = outcomes;
  size_t moved = 0;
  for (size_t at = 0; at < distant.size(); ++at) {
    const double value = outcomes[distant[at]];
    const double side = value > bulk.high ? 1 : -1;
    std::sort(lists[at].begin(), lists[at].end(), [&](const auto& a, const auto& b) {
      return side * outcomes[a.first] > side * outcomes[b.first];
    });
    // For this case, the bulk goes as far as two of its neighbours do. One might be an error too.
    OutcomeBulk own = bulk;
    double reached = 0;
    for (const auto& [i, share] : lists[at]) {
      reached += share * witnesses;
      if (reached < 2 - tie_tolerance) continue;
      own = {std::min(bulk.low, outcomes[i]), std::max(bulk.high, outcomes[i])};
      break;
    }
    drawn[distant[at]] = own.draw_in(value);
    moved += own.is_far(value) ? 1 : 0;
  }
  if (moved > 0) {
    context.note(concat("Far from the others, even those of similar cases, and so drawn in: ",
                        counted(moved, "value"), " of ", in_quotes(schema.outcome.value_or("")),
                        ". If that is a code for missing, name it in missing."));
  }
  return drawn;
}

}  // namespace odx
