// odx_cells: the findings, cell by cell, with the surest error first.
#include "batch/findings.hpp"
#include "verbs/assess.hpp"

namespace odx {

extern const RowsVerb cells_verb;

namespace {

Table cells(const Model& model, const Table* table, Options& options, Context& context) {
  const auto read = BatchOptions::read(options);
  FindingOptions asked = FindingOptions::read(options);
  asked.all = options.flag("all");
  options.finish();
  const Batch batch = CheckedBatch::read(model, table, read, {}, context).batch;
  const std::vector<CellFinding> found = find_cells(model, batch, asked, context);

  const Schema& schema = model.schema;
  const Positions features = mapped(found, &CellFinding::feature);
  const Positions rows = mapped(found, &CellFinding::row);
  Result result(cells_verb, batch.start_result(model, rows, context), context);
  const auto is_category = [&](size_t i) {
    return !schema.is_long() && schema.features[features[i]].categorical;
  };
  const auto add_number = [&](const char* name, double CellFinding::*figure) {
    result.fill(name, [&](size_t i) { return is_category(i) ? missing_real : found[i].*figure; });
  };
  const auto add_category = [&](const char* name, double CellFinding::*figure,
                                int32_t CellFinding::*word) {
    if (schema.is_long())
      return result.fill(
          name, [&](size_t i) { return found[i].*word; }, word_names(schema, batch.rows));
    const auto code = [&](size_t i) {
      return is_category(i) && !is_missing(found[i].*figure) ? found[i].*figure : missing_code;
    };
    result.add(category_column(name, result.cells<int32_t>(code), features, schema, batch.rows));
  };
  const auto reason = [&](const CellFinding& finding) -> std::string {
    if (finding.kind == FindingKind::none) return "";
    return cell_reason(schema, batch.rows, finding, detector_of(model, batch.rows, finding.row),
                       {});
  };
  const auto kind = [&](size_t i) {
    return found[i].kind == FindingKind::none ? missing_code : static_cast<int32_t>(found[i].kind);
  };

  add_time(schema, batch.rows, rows, result);
  result.fill(
      "feature", [&](size_t i) { return features[i]; }, feature_names(schema, batch.rows));
  add_number("value", &CellFinding::value);
  add_unit(schema, batch.rows, rows, result);
  add_category("category", &CellFinding::value, &CellFinding::word);
  add_number("expected", &CellFinding::expected);
  add_number("low", &CellFinding::low);
  add_number("high", &CellFinding::high);
  add_category("expected_category", &CellFinding::expected, &CellFinding::expected_word);
  result.fill("p_value", [&](size_t i) { return found[i].p_value; });
  result.fill("evidence", [&](size_t i) { return found[i].evidence; });
  result.fill("kind", kind,
              Strings(std::vector<std::string>(finding_kinds.begin(), finding_kinds.end())));
  add_number("suggestion", &CellFinding::suggestion);
  result.add(Column::of_texts("reason", mapped(found, reason)));
  result.add(Column::of_texts(
      "key", mapped(found, [&](auto& finding) { return cell_key(schema, batch.rows, finding); })));
  return result.finish();
}

}  // namespace

extern const RowsVerb cells_verb{
    {"odx_cells",
     {"rows", "id", Option("all", "false"), "reviewed", "changed", "threads"},
     {as_integer("row"), if_given("id"), if_given("time"), as_text("feature"), as_real("value"),
      if_given("unit"), as_text("category"), as_real("expected"), as_real("low"), as_real("high"),
      as_text("expected_category"), as_real("p_value"), as_real("evidence"), as_text("kind"),
      as_real("suggestion"), as_text("reason"), as_text("key")}},
    cells};

}  // namespace odx
