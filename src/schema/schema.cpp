#include "schema/schema.hpp"

#include <array>

#include "table/text.hpp"

namespace odx {

Rows Rows::take(const Positions& rows) const {
  const auto take_column = [&rows](const std::optional<Column>& column) -> std::optional<Column> {
    if (!column) return std::nullopt;
    return column->take(rows, column->name);
  };
  const auto take_any = [&rows](const auto& all) {
    return all.empty() ? all : odx::take(all, rows);
  };
  Rows taken;
  taken.values = std::make_shared<const Matrix>(values->take(rows));
  taken.unseen = unseen;
  taken.id = take_column(id);
  taken.group = take_any(group);
  taken.outcome = take_any(outcome);
  taken.unseen_outcomes = unseen_outcomes;
  taken.effect = take_column(effect);
  taken.notes = take_column(notes);
  taken.keys = take_any(keys);
  taken.times = take_any(times);
  taken.tests = take_any(tests);
  taken.results = take_any(results);
  taken.words = take_any(words);
  taken.unseen_tests = unseen_tests;
  taken.unseen_words = unseen_words;
  for (uint32_t i = 0; i < rows.size() && !breaches.empty(); ++i) {
    for (const Breach& breach : breaches_of(rows[i]))
      taken.breaches.push_back({i, breach.feature, breach.value});
  }
  return taken;
}

std::vector<Breach> Rows::breaches_of(size_t row) const {
  const auto [first, last] =
      std::equal_range(breaches.begin(), breaches.end(), Breach{static_cast<uint32_t>(row)},
                       [](const Breach& a, const Breach& b) { return a.row < b.row; });
  return {first, last};
}

double Rows::cell(size_t row, size_t feature) const {
  const double value = (*values)[row][feature];
  if (!is_missing(value)) return value;
  for (const Breach& breach : breaches_of(row)) {
    if (breach.feature == feature) return breach.value;
  }
  return value;
}

std::vector<std::string> input_columns(const Schema& schema) {
  std::vector<std::string> headings;
  for (const Source& source : schema.sources) {
    const bool is_read = source.role != Role::ignored || source.constant;
    const bool is_listed =
        source.rules.part == Part::second && !headings.empty() && headings.back() == source.heading;
    if (is_read && !is_listed && is_utf8(source.heading)) headings.push_back(source.heading);
  }
  return headings;
}

Positions used_features(const Schema& schema) {
  return positions_where(schema.features.size(),
                         [&](uint32_t j) { return !schema.features[j].is_watched; });
}

const std::string& category_label(const Schema& schema, const Rows& rows, size_t feature,
                                  size_t code) {
  const std::vector<std::string>& known = schema.features[feature].categories.labels;
  return code < known.size() ? known[code] : rows.unseen[feature][code - known.size()];
}

std::optional<std::string> id_key(const Column& id, size_t row) {
  if (id.is_null(row)) return std::nullopt;
  if (!id.has_labels()) return id.text(row);
  const std::string_view key = id_key(id.labels[id.codes[row]]);
  if (key.empty()) return std::nullopt;
  return std::string(key);
}

std::string_view id_key(std::string_view id) {
  id = trimmed(id);
  // A spreadsheet or pandas writes the id 9 as 9.0.
  const size_t point = id.find_last_not_of('0');
  if (point > 0 && point < id.size() - 1 && id[point] == '.' &&
      is_all_digits(id.substr(0, point))) {
    return id.substr(0, point);
  }
  return means_missing(id) ? std::string_view() : id;
}

}  // namespace odx
