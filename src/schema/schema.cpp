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
  return taken;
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

Table describe_columns(const Schema& schema, const std::vector<double>& weights) {
  constexpr std::array<const char*, 7> role_names = {"numeric", "categorical", "id",     "outcome",
                                                     "effect",  "by",          "ignored"};
  const size_t count = schema.sources.size();
  std::vector<std::string> names;
  std::vector<std::string> roles;
  std::vector<std::string> notes;
  Array<int64_t> missing;
  for (const Source& source : schema.sources) {
    names.push_back(source.name);
    roles.emplace_back(role_names[static_cast<size_t>(source.role)]);
    notes.push_back(source.note);
    missing.push_back(static_cast<int64_t>(source.missing));
  }
  Array<double> low(count, missing_real);
  Array<double> typical = low;
  Array<double> high = low;
  Array<double> weight = low;
  std::vector<std::string> commonest(count);
  for (size_t j = 0; j < schema.features.size(); ++j) {
    const Feature& feature = schema.features[j];
    weight[feature.source] = weights[j];
    if (feature.categorical) {
      commonest[feature.source] = feature.categories.labels[static_cast<size_t>(feature.typical)];
      continue;
    }
    low[feature.source] = feature.low;
    typical[feature.source] = feature.typical;
    high[feature.source] = feature.high;
  }
  Table table;
  table.rows = count;
  table.columns = {Column::of_texts("name", names),
                   Column::of_texts("role", roles),
                   Column::of_texts("note", notes),
                   Column::of_integers("missing", std::move(missing)),
                   Column::of_reals("low", std::move(low)),
                   Column::of_reals("typical", std::move(typical)),
                   Column::of_reals("high", std::move(high)),
                   Column::of_reals("weight", std::move(weight)),
                   Column::of_texts("typical_category", commonest)};
  return table;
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
  return means_missing(id) ? std::string_view() : id;
}

}  // namespace odx
