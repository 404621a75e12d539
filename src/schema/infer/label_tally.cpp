// Gathers the spellings of each category of a training column.
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "schema/infer/profile.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

std::unordered_set<std::string> dotless_keys(const Labelled& labelled) {
  std::unordered_set<std::string> keys;
  for (size_t code = 0; code < labelled.size(); ++code) {
    if (labelled.count(code) == 0 || is_all_ascii(labelled.label(code))) continue;
    std::string key = category_key(labelled.label(code));
    if (has_dotless_i(key)) keys.insert(std::move(key));
  }
  return keys;
}

using Spellings = std::map<std::string_view, size_t>;  // with the rows of each

// Whether case is a notation among these spellings of one word: several of them are odd and
// usual, as DCe and DcE, or two differ as milli and mega do.
bool case_has_meaning(const Spellings& spellings, size_t rows) {
  size_t odd = 0;
  for (const auto& [spelling, count] : spellings) {
    if (!has_odd_case(spelling)) continue;
    odd += count > 1 && 20 * count >= rows ? 1 : 0;
    const bool is_milli = spelling[0] == 'm' && lower(spelling[1]) != spelling[1];
    if (is_milli && spellings.count("M" + std::string(spelling.substr(1))) > 0) return true;
  }
  return odd > 1;
}

// What a column's spellings show of its use of case.
struct CaseHabit {
  std::unordered_set<std::string_view> meant;  // spellings that are categories of their own
  bool is_careless = false;                    // a word comes both in capitals and otherwise
  bool has_symbols = false;
};

LabelTally tally_by(const Labelled& labelled, const CellRules& rules, const CaseHabit& habit,
                    CaseHabit& shown) {
  LabelTally tally;
  tally.folds_short_words = habit.is_careless && !habit.has_symbols;
  tally.by_code.assign(labelled.size(), missing_code);
  std::unordered_map<std::string, int32_t> by_key;
  const std::unordered_set<std::string> dotless = dotless_keys(labelled);
  // Only a category that has several spellings is in here.
  std::unordered_map<int32_t, Spellings> spellings;
  for (size_t code = 0; code < labelled.size(); ++code) {
    const std::string_view label = labelled.label(code);
    const size_t rows = labelled.count(code);
    if (rows == 0 || rules.is_missing_label(label)) continue;
    std::string key = dotless.empty() ? std::string() : turkish_key(label);
    if (key.empty() || dotless.count(key) == 0) key = category_key(label);
    if (tally.folds_short_words && is_short_word(label)) key = folded(label);
    if (!habit.meant.empty() && habit.meant.count(label) > 0) key = " " + std::string(label);
    shown.has_symbols = shown.has_symbols || (label.size() == 2 && has_odd_case(label));
    const auto [place, is_new] =
        by_key.try_emplace(std::move(key), static_cast<int32_t>(tally.categories.size()));
    if (is_new) tally.categories.push_back({label, 0});
    LabelCount& category = tally.categories[place->second];
    if (label != category.label || spellings.count(place->second) > 0) {
      auto& counts = spellings[place->second];
      counts.try_emplace(category.label, category.count);
      counts[label] += rows;
    }
    category.count += rows;
    tally.by_code[code] = place->second;
    tally.observed += rows;
  }
  for (const auto& [category, counts] : spellings) {
    const auto is_rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
    tally.categories[category].label =
        std::max_element(counts.begin(), counts.end(), is_rarer)->first;
    const bool is_meant = case_has_meaning(counts, tally.categories[category].count);
    for (const auto& [spelling, rows] : counts) {
      if (is_meant) shown.meant.insert(spelling);
      const bool is_in_capitals = spelling.size() > 1 && lower(spelling[1]) != spelling[1];
      shown.is_careless = shown.is_careless || (is_in_capitals && !is_meant);
    }
  }
  return tally;
}

}  // namespace

LabelTally tally_labels(const Labelled& labelled, const CellRules& rules) {
  CaseHabit habit;
  LabelTally tally = tally_by(labelled, rules, {}, habit);
  if (habit.meant.empty() && !habit.is_careless) return tally;
  CaseHabit again;
  return tally_by(labelled, rules, habit, again);
}

Cells freeze_categories(Labelled labelled, const LabelTally& tally, Categories& categories,
                        std::vector<size_t>& counts) {
  Positions order = all_positions(tally.categories.size());
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return label_precedes(tally.categories[a].label, tally.categories[b].label);
  });
  std::vector<Cell> by_category(order.size());
  for (const uint32_t category : order) {
    const auto& [label, count] = tally.categories[category];
    by_category[category] = {static_cast<double>(categories.labels.size()),
                             is_utf8(label) ? Remark::none : Remark::not_utf8};
    categories.labels.emplace_back(label);
    counts.push_back(count);
  }
  categories.folds_short_words = tally.folds_short_words;
  categories.index();
  std::vector<Cell> cells(labelled.size());
  for (size_t code = 0; code < cells.size(); ++code) {
    if (tally.by_code[code] >= 0) cells[code] = by_category[tally.by_code[code]];
  }
  return {std::move(labelled), std::move(cells)};
}

}  // namespace odx
