// The option `context`: columns of the user's table that say where a row belongs.
#include "base/error.hpp"
#include "report/content/report.hpp"
#include "schema/read/headings.hpp"

namespace odx {
namespace {

ContextColumn given_column(const Table& table, const std::string& name) {
  for (const Column& column : table.columns) {
    if (bare_heading(column.name) == name)
      return {name, [&column](size_t row) { return column.text(row); }};
  }
  fail(Fault::option, R"(the option "context" names )", in_quotes(name),
       ", which is not a column of the table; ",
       name_advice(name, mapped(table.columns, &Column::name)));
}

std::function<std::string(size_t)> stored_cells(const Model& model, const std::string& name) {
  const Schema& schema = model.schema;
  const Rows& rows = model.rows;
  for (size_t j = 0; j < schema.features.size(); ++j) {
    if (schema.features[j].name != name) continue;
    return [&schema, &rows, j](size_t row) {
      return is_missing(rows.cell(row, j)) ? "" : value_text(schema, rows, j, rows.cell(row, j));
    };
  }
  for (size_t k = 0; k < schema.groupings.size(); ++k) {
    if (schema.sources[schema.groupings[k].source].name != name) continue;
    return [&schema, &rows, k](size_t row) {
      const int32_t code = rows.group[row] < 0 ? -1 : schema.group_codes[rows.group[row]][k];
      return code < 0 ? "" : schema.groupings[k].categories.labels[code];
    };
  }
  if (schema.outcome == name) {
    return [&schema, &rows](size_t row) { return outcome_text(schema, rows, row); };
  }
  if (schema.effect == name && rows.effect) {
    return [&rows](size_t row) { return rows.effect->text(row); };
  }
  fail(Fault::option, R"(the option "context" names )", in_quotes(name),
       ", which is not among the columns that the model keeps for it; give the table as well");
}

}  // namespace

std::string outcome_text(const Schema& schema, const Rows& rows, size_t row) {
  return rows.outcome[row] == missing_code ? "" : schema.outcomes.labels[rows.outcome[row]];
}

std::vector<ContextColumn> read_context(Options& options, const Model& model, const Table* table) {
  std::vector<ContextColumn> columns;
  for (const std::string& name : options.texts("context").value_or(std::vector<std::string>())) {
    // Every line has these two already.
    if (name == model.schema.id || name == model.schema.time) continue;
    columns.push_back(table != nullptr ? given_column(*table, name)
                                       : ContextColumn{name, stored_cells(model, name)});
  }
  return columns;
}

}  // namespace odx
