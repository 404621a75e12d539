#include "cbr/giveaways.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace odx {
namespace {

constexpr double fewest_given_away = 10;
constexpr double few_exceptions = 0.02;

// Whether having the cell, or lacking it, marks most of one class and next to no other case.
bool gaps_give_away(const Precedents& precedents, size_t feature) {
  std::vector<double> having(precedents.class_count());
  for (size_t i = 0; i < precedents.size(); ++i) {
    having[precedents.classes()[i]] += is_missing(precedents.values()[i][feature]) ? 0 : 1;
  }
  const auto all = static_cast<double>(precedents.size());
  const double all_having = sum_of(having);
  for (size_t c = 0; c < having.size(); ++c) {
    const auto size = static_cast<double>(precedents.class_sizes()[c]);
    const auto marks = [&](double own, double marked) {
      return std::min(own, all - size) >= fewest_given_away && 2 * own >= size &&
             marked - own <= few_exceptions * std::min(marked, all - size);
    };
    if (marks(having[c], all_having) || marks(size - having[c], all - all_having)) return true;
  }
  return false;
}

// Whether the outcome of a case is that of the next one in the column's order: the errors of that
// guess are set against those of one that knows no column. Equal values stay in the sample's order.
bool values_give_away(const Precedents& precedents, const Positions& sample, size_t feature) {
  const auto value = [&](uint32_t i) { return precedents.values()[i][feature]; };
  Positions cases = filtered(sample, [&](uint32_t i) { return !is_missing(value(i)); });
  if (2 * cases.size() < sample.size()) return false;
  std::stable_sort(cases.begin(), cases.end(),
                   [&](uint32_t a, uint32_t b) { return value(a) < value(b); });
  const bool is_categorical = precedents.scale(feature).categorical;
  std::vector<double> sizes(precedents.class_count());
  double pairs = 0;
  double errors = 0;
  for (size_t at = 1; at < cases.size(); ++at) {
    const uint32_t a = cases[at - 1];
    const uint32_t b = cases[at];
    if (is_categorical && value(a) != value(b)) continue;
    // A patient's visits share both a value and an outcome.
    if (precedents.reference().unit(a) == precedents.reference().unit(b)) continue;
    ++pairs;
    ++sizes[precedents.classes()[b]];
    errors += precedents.classes()[a] == precedents.classes()[b] ? 0 : 1;
  }
  double blind_errors = 0;
  for (const double size : sizes) blind_errors += size > 0 ? size * (1 - size / pairs) : 0;
  // Even a number that parts the classes cleanly errs once where one gives way to the next.
  if (!is_categorical)
    errors -= static_cast<double>(count_if(sizes, [](double n) { return n > 0; })) - 1;
  return blind_errors >= 2 * fewest_given_away && errors <= few_exceptions * blind_errors;
}

}  // namespace

void note_giveaways(const Cases& cases, const Precedents& precedents, const Grid& grid,
                    Context& context) {
  constexpr size_t most_cases = 20'000;  // bounds the cost
  const Positions sample = grid.sample(most_cases);
  std::vector<std::string> by_gaps;
  std::vector<std::string> by_values;
  for (const uint32_t j : precedents.named_order()) {
    if (gaps_give_away(precedents, j)) {
      by_gaps.push_back(cases.schema.features[j].name);
    } else if (values_give_away(precedents, sample, j)) {
      by_values.push_back(cases.schema.features[j].name);
    }
  }
  const auto note = [&](const std::vector<std::string>& names, const char* how) {
    if (names.empty()) return;
    context.note(
        concat("The outcome ", in_quotes(cases.schema.outcome.value_or("")), " is given away by ",
               how, quoted_list(names),
               ". Leave out any column that is filled in only once the outcome is known."));
  };
  note(by_gaps, "which cases have a value of ");
  note(by_values, "the value of ");
}

}  // namespace odx
