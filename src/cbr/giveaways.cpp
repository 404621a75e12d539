#include "cbr/giveaways.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "checks/marking_gaps.hpp"

namespace odx {
namespace {

using CasePair = std::pair<uint32_t, uint32_t>;

// Each case with the next one in the column's order, where equal values stay in the sample's order.
// None if most cases lack the column.
std::vector<CasePair> next_in_order(const Precedents& precedents, const Positions& sample,
                                    size_t feature) {
  std::vector<std::pair<double, uint32_t>> cells;
  for (uint32_t at = 0; at < sample.size(); ++at) {
    const double value = precedents.values()[sample[at]][feature];
    if (!is_missing(value)) cells.emplace_back(value, at);
  }
  if (2 * cells.size() < sample.size()) return {};
  std::sort(cells.begin(), cells.end());
  std::vector<CasePair> pairs;
  for (size_t at = 1; at < cells.size(); ++at) {
    if (precedents.scale(feature).categorical && cells[at - 1].first != cells[at].first) continue;
    const uint32_t a = sample[cells[at - 1].second];
    const uint32_t b = sample[cells[at].second];
    // A patient's visits share both a value and an outcome.
    if (precedents.reference().unit(a) != precedents.reference().unit(b)) pairs.emplace_back(a, b);
  }
  return pairs;
}

// The errors of guessing one case's class from the other, as a share of those of a blind guess.
// Missing if the pairs are too few to tell.
double errors_in_classes(const Precedents& precedents, const std::vector<CasePair>& pairs,
                         bool is_categorical) {
  std::vector<double> sizes(precedents.class_count());
  double errors = 0;
  for (const auto& [a, b] : pairs) {
    ++sizes[precedents.classes()[b]];
    errors += precedents.classes()[a] == precedents.classes()[b] ? 0 : 1;
  }
  const auto count = static_cast<double>(pairs.size());
  double blind_errors = 0;
  for (const double size : sizes) blind_errors += size > 0 ? size * (1 - size / count) : 0;
  // Even a number that parts the classes cleanly errs once where one gives way to the next.
  if (!is_categorical)
    errors -= static_cast<double>(count_if(sizes, [](double n) { return n > 0; })) - 1;
  return blind_errors >= 2 * fewest_given_away ? errors / blind_errors : missing_real;
}

// The same for the squared errors in a measurement's rank: von Neumann's ratio.
double errors_in_ranks(const std::vector<double>& ranks, const std::vector<CasePair>& pairs) {
  const auto count = static_cast<double>(pairs.size());
  double errors = 0;
  double sum = 0;
  double squares = 0;
  for (const auto& [a, b] : pairs) {
    errors += (ranks[a] - ranks[b]) * (ranks[a] - ranks[b]);
    sum += ranks[b];
    squares += ranks[b] * ranks[b];
  }
  return count >= 2 * fewest_given_away ? errors / (2 * (squares - sum * sum / count))
                                        : missing_real;
}

// The sample, and its cases of the largest class and one other, where those two hold nine in ten
// of all. A few odd outcomes, such as invalid tests, must not hide what tells the main ones apart.
std::vector<Positions> contrasts(const Precedents& precedents, const Positions& sample) {
  constexpr size_t most_classes = 4;  // bounds the cost
  std::vector<Positions> found{sample};
  const std::vector<size_t>& sizes = precedents.class_sizes();
  Positions order = all_positions(sizes.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](uint32_t a, uint32_t b) { return sizes[a] > sizes[b]; });
  for (size_t at = 1; at < std::min(order.size(), most_classes); ++at) {
    const size_t both = sizes[order[0]] + sizes[order[at]];
    if (both == precedents.size() || 10 * both < 9 * precedents.size()) break;
    found.push_back(filtered(sample, [&](uint32_t i) {
      return precedents.classes()[i] == order[0] || precedents.classes()[i] == order[at];
    }));
  }
  return found;
}

}  // namespace

void note_giveaways(const Cases& cases, const Precedents& precedents, const Grid& grid,
                    const std::vector<double>& measured, Context& context) {
  constexpr size_t most_cases = 20'000;  // bounds the cost
  const Positions sample = grid.sample(most_cases);
  std::vector<double> ranks(measured.size());
  if (!measured.empty()) {
    std::vector<double> sorted = take(measured, sample);
    sort_values(sorted);
    for (const uint32_t i : sample)
      ranks[i] = static_cast<double>(count_below(sorted, measured[i]));
  }
  const auto errors_among = [&](const Positions& some, uint32_t j) {
    const std::vector<CasePair> pairs = next_in_order(precedents, some, j);
    return measured.empty() ? errors_in_classes(precedents, pairs, precedents.scale(j).categorical)
                            : errors_in_ranks(ranks, pairs);
  };
  // A few cases clear most columns.
  const std::vector<Positions> few = contrasts(precedents, grid.sample(256));
  const std::vector<Positions> many = contrasts(precedents, sample);
  const auto values_tell = [&](uint32_t j) {
    return any_of(all_positions(measured.empty() ? many.size() : 1), [&](uint32_t at) {
      return !(errors_among(few[at], j) > 0.5) && errors_among(many[at], j) <= few_exceptions;
    });
  };
  std::vector<std::string> by_gaps;
  std::vector<std::string> by_values;
  for (const uint32_t j : precedents.named_order()) {
    if (gaps_mark_a_class(precedents.having(j), precedents.real_class_sizes())) {
      by_gaps.push_back(cases.schema.features[j].name);
    } else if (values_tell(j)) {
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
