// odx_explain: each column's part in each row's score, with a line for each row and feature.
#include "base/error.hpp"
#include "base/limits.hpp"
#include "verbs/assess.hpp"

namespace odx {
namespace {

// A long table has one line for each of its own, whose deviation is a normal score.
Table line_explanations(const Model& model, const Batch& batch, const Explanations& explanations,
                        const ExplainOptions& shown, const Context& context) {
  const Rows& rows = batch.rows;
  const Positions lines = all_positions(batch.size());
  const Levels cutoffs = normal_cutoffs(shown.levels);
  // A word's expected value is its code.
  const auto expected = [&](size_t i) { return explanations.expected[i][0]; };
  const auto is_word = [&](size_t i) {
    return !is_missing(expected(i)) &&
           (rows.words[i] >= 0 || !model.history->model.tests()[rows.tests[i]].numbers);
  };
  const auto band = [&](size_t i) {
    const auto found = band_of(explanations.deviation[i][0], cutoffs.data());
    return found ? static_cast<int32_t>(*found) : missing_code;
  };
  Result result(explain_verb, batch.start_result(model, lines, context), context);
  result.fill(
      "feature", [&](size_t i) { return rows.tests[i]; }, feature_names(model.schema, rows));
  result.fill("value", [&](size_t i) { return rows.results[i]; });
  result.fill("expected", [&](size_t i) { return is_word(i) ? missing_real : expected(i); });
  result.fill(
      "category", [&](size_t i) { return rows.words[i]; }, word_names(model.schema, rows));
  result.fill(
      "expected_category",
      [&](size_t i) { return is_word(i) ? static_cast<int32_t>(expected(i)) : missing_code; },
      word_names(model.schema, rows));
  result.fill("deviation", [&](size_t i) { return explanations.deviation[i][0]; });
  result.fill("contribution", [&](size_t i) { return explanations.contribution[i][0]; });
  result.fill("cutoff_warning", [&](size_t) { return cutoffs[0]; });
  result.fill("cutoff_extreme", [&](size_t) { return cutoffs[1]; });
  result.fill("band", band, {"normal", "warning", "extreme"});
  add_time(model.schema, rows, lines, result);
  add_unit(model.schema, rows, lines, result);
  return result.finish();
}

Table explain(const Model& model, const Table* table, Options& options, Context& context) {
  const Selection selection = Selection::read(options);
  const ExplainOptions shown = ExplainOptions::read(options, model.schema);
  options.finish();
  const Batch batch = Batch::read(model, table, selection, {}, context);
  return explanation_table(model, batch, explain_rows(model, batch, context), shown, context);
}

}  // namespace

const RowsVerb explain_verb{
    {"odx_explain",
     {"rows", "id", "columns", cutoffs_option, "threads"},
     {as_integer("row"), if_given("id"), as_text("feature"), as_real("value"), as_real("expected"),
      as_text("category"), as_text("expected_category"), as_real("deviation"),
      as_real("contribution"), as_real("cutoff_warning"), as_real("cutoff_extreme"),
      as_text("band"), if_given("time"), if_given("unit")}},
    explain};

Column category_column(std::string name, Array<int32_t> codes, const Positions& features,
                       const Schema& schema, const Rows& rows) {
  Strings labels;
  std::vector<std::vector<int32_t>> recoded(schema.features.size());
  for (size_t line = 0; line < codes.size(); ++line) {
    if (codes[line] < 0) continue;
    const auto code = static_cast<size_t>(codes[line]);
    std::vector<int32_t>& known = recoded[features[line]];
    if (known.size() <= code) known.resize(code + 1, missing_code);
    if (known[code] < 0)
      known[code] = labels.add(category_label(schema, rows, features[line], code));
    codes[line] = known[code];
  }
  return Column::of_codes(std::move(name), std::move(codes), std::move(labels));
}

Table explanation_table(const Model& model, const Batch& batch, const Explanations& explanations,
                        const ExplainOptions& shown, const Context& context) {
  if (model.schema.is_long()) return line_explanations(model, batch, explanations, shown, context);
  const size_t width = shown.features.size();
  if (batch.size() * width > limits::rows) {
    fail(Fault::limit, "the result would pass the limit of ", limits::rows,
         R"( rows; choose fewer "rows" or "columns")");
  }
  const CellCutoffs cutoffs(model, batch.rows, explanations, shown.levels, context);
  std::vector<size_t> starts{0};
  for (size_t row = 0; row < batch.size(); ++row) {
    const auto adds = [&](uint32_t j) { return explanations.contribution[row][j] > 0; };
    starts.push_back(starts.back() + width + count_if(shown.watched, adds));
  }
  Positions rows(starts.back());
  Positions features(rows.size());
  parallel_each(context, "writing", batch.size(), 1 + 50'000 / width, [&](size_t row, size_t) {
    const Positions order = shown.of_row(explanations.contribution[row]);
    std::fill_n(&rows[starts[row]], order.size(), row);
    std::copy(order.begin(), order.end(), &features[starts[row]]);
  });

  Result result(explain_verb, batch.start_result(model, rows, context), context);
  const auto cells_of = [&](const Matrix& cells) {
    return [&](size_t i) { return cells[rows[i]][features[i]]; };
  };
  const auto is_category = [&](size_t i) { return model.schema.features[features[i]].categorical; };
  const auto add_numbers = [&](const char* name, const auto& cell) {
    result.fill(name, [&](size_t i) { return is_category(i) ? missing_real : cell(i); });
  };
  const auto add_categories = [&](const char* name, const auto& cell) {
    const auto code = [&](size_t i) {
      return is_category(i) && !is_missing(cell(i)) ? cell(i) : missing_code;
    };
    result.add(
        category_column(name, result.cells<int32_t>(code), features, model.schema, batch.rows));
  };
  const auto limits = [&](size_t i) { return cutoffs.of(rows[i], features[i]); };
  const auto band = [&](size_t i) {
    if (batch.rows.is_breach(rows[i], features[i])) return static_cast<int32_t>(Band::extreme);
    const auto found = band_of(cells_of(explanations.deviation)(i), limits(i));
    return found ? static_cast<int32_t>(*found) : missing_code;
  };
  result.fill(
      "feature", [&](size_t i) { return features[i]; }, feature_names(model.schema, batch.rows));
  add_numbers("value", [&](size_t i) { return batch.rows.cell(rows[i], features[i]); });
  add_numbers("expected", cells_of(explanations.expected));
  add_categories("category", cells_of(*batch.rows.values));
  add_categories("expected_category", cells_of(explanations.expected));
  result.fill("deviation", cells_of(explanations.deviation));
  result.fill("contribution", cells_of(explanations.contribution));
  result.fill("cutoff_warning", [&](size_t i) { return limits(i)[0]; });
  result.fill("cutoff_extreme", [&](size_t i) { return limits(i)[1]; });
  result.fill("band", band, {"normal", "warning", "extreme"});
  add_time(model.schema, batch.rows, rows, result);
  return result.finish();
}

}  // namespace odx
