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

}  // namespace

LabelTally tally_labels(const Labelled& labelled, const CellRules& rules) {
  LabelTally tally;
  tally.by_code.assign(labelled.size(), missing_code);
  std::unordered_map<std::string, int32_t> by_key;
  const std::unordered_set<std::string> dotless = dotless_keys(labelled);
  // Only a category that has several spellings is in here.
  std::unordered_map<int32_t, std::map<std::string_view, size_t>> spellings;
  for (size_t code = 0; code < labelled.size(); ++code) {
    const std::string_view label = labelled.label(code);
    const size_t rows = labelled.count(code);
    if (rows == 0 || rules.is_missing_label(label)) continue;
    std::string key = dotless.empty() ? std::string() : turkish_key(label);
    if (key.empty() || dotless.count(key) == 0) key = category_key(label);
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
  }
  return tally;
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
  categories.index();
  std::vector<Cell> cells(labelled.size());
  for (size_t code = 0; code < cells.size(); ++code) {
    if (tally.by_code[code] >= 0) cells[code] = by_category[tally.by_code[code]];
  }
  return {std::move(labelled), std::move(cells)};
}

}  // namespace odx
