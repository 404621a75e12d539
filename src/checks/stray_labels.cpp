#include "checks/stray_labels.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// Whether `start` breaks off within the first word of `whole`. "Other" is not short for "Other
// race", nor "stage I" for "stage II", nor "I" for "III".
bool is_short_for(std::string_view start, std::string_view whole) {
  drop_end(start, ".");
  return !start.empty() && start.size() < whole.size() && starts_with(whole, start) &&
         std::all_of(whole.begin(), whole.begin() + start.size() + 1, is_letter) &&
         whole.find_first_not_of("ivx") != std::string_view::npos;
}

// A typo inside a long word: "type A" and "type B" differ on purpose, and so do "typical" and
// "atypical".
bool is_misspelling(std::string_view a, std::string_view b) {
  const Typo typo = typo_between(a, b);
  if (a.size() < b.size()) std::swap(a, b);
  const size_t at = std::mismatch(b.begin(), b.end(), a.begin()).first - b.begin();
  if (typo == Typo::none || at == 0 || !is_letter(a[at]) || !is_letter(a[at - 1])) return false;
  const auto last =
      std::make_reverse_iterator(std::find_if_not(a.begin() + at, a.end(), is_letter));
  const auto letters = std::find_if_not(last, a.rend(), is_letter) - last;
  return letters >= (typo == Typo::swapped ? 3 : typo == Typo::added ? 4 : 5);
}

bool is_slip_for(std::string_view rare, std::string_view common) {
  if (rare == common) return rare.size() == 1;  // "m" among "M"; "Aa" and "AA" are genotypes
  const bool is_word = common.size() >= 3 || common == "no";
  return (is_word && is_short_for(rare, common)) || is_misspelling(rare, common) ||
         (common.size() <= 3 && rare.size() > 2 * common.size() && is_short_for(common, rare));
}

}  // namespace

std::vector<std::string> stray_labels(const Feature& feature) {
  constexpr size_t most_shown = 3;
  const std::vector<std::string>& labels = feature.categories.labels;
  const std::vector<size_t>& counts = feature.counts;
  const size_t total = sum_of(counts);
  std::vector<std::pair<size_t, std::string>> common;  // at most 20
  for (size_t code = 0; code < counts.size(); ++code) {
    if (20 * counts[code] >= total) common.emplace_back(code, folded(labels[code]));
  }
  std::vector<std::string> found;
  for (size_t code = 0; code < counts.size() && found.size() < most_shown; ++code) {
    const std::string& label = labels[code];
    if (common.empty() || any_of(label, is_digit)) continue;
    const std::string rare = folded(label);
    const auto meant = std::find_if(common.begin(), common.end(), [&](const auto& other) {
      return 5 * counts[code] <= counts[other.first] && is_slip_for(rare, other.second);
    });
    if (meant == common.end()) continue;
    found.push_back(concat(quoted_cell(label), " for ", quoted_cell(labels[meant->first])));
  }
  return found;
}

}  // namespace odx
