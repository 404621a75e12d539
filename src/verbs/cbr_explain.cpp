// odx_cbr_explain: for each row and column, how much that column speaks for the proposal.
#include "batch/cases.hpp"
#include "batch/estimates.hpp"
#include "verbs/by_visit.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb cbr_explain_verb;

namespace {

// Row after row, the features with the strongest support first and the strongest objection last.
Positions features_by_support(const Positions& named, const Matrix& amounts) {
  Positions features;
  for (size_t row = 0; row < amounts.rows(); ++row) {
    const auto first = features.insert(features.end(), named.begin(), named.end());
    std::stable_sort(first, features.end(),
                     [&](uint32_t a, uint32_t b) { return amounts[row][a] > amounts[row][b]; });
  }
  return features;
}

Table cbr_explain(const Model& model, const Table* table, Options& options, Context& context) {
  const Selection selection = Selection::read(options);
  if (model.of_visits) {
    return answer_by_visit(cbr_explain_verb, model, table, {selection, std::vector<std::string>()},
                           options, context);
  }
  const CaseBase& base = case_base_of(model, options.verb());
  const DecisionRule rule = read_decision(model, &options);
  options.finish(" with this classifier");
  const Batch batch = Batch::read(model, table, selection, {false, false}, context);
  const Decisions decisions = propose(model, batch, rule, Breakdown::all, context);
  const Support support = support_rows(model, batch, decisions, context);

  const Schema& schema = model.schema;
  const Positions& named = base.precedents().named_order();
  const Positions features = features_by_support(named, support.amounts);
  const Positions rows = mapped(all_positions(features.size()), [&](uint32_t line) {
    return static_cast<uint32_t>(line / named.size());
  });
  const auto contest = [&](size_t line) -> const Contest& { return support.contests[rows[line]]; };
  const auto is_category = [&](size_t line) { return schema.features[features[line]].categorical; };
  Result result(cbr_explain_verb, batch.start_result(model, rows, context), context);
  // A cell is shown in one of two columns, as a number or as a category.
  const auto add_cells = [&](const char* numbers, const char* categories, const auto& cell) {
    const Array<double> cells = result.cells<double>(cell);
    result.fill(numbers, [&](size_t i) { return is_category(i) ? missing_real : cells[i]; });
    Strings labels;
    Array<int32_t> codes(cells.size(), missing_code);
    for (size_t i = 0; i < cells.size(); ++i) {
      if (!is_category(i) || is_missing(cells[i])) continue;
      codes[i] = labels.add(
          category_label(schema, batch.rows, features[i], static_cast<size_t>(cells[i])));
    }
    result.add(Column::of_codes(categories, std::move(codes), std::move(labels)));
  };
  const auto typical_of = [&](Positions Contest::*side) {
    return [&, side](size_t i) {
      return typical_cell(*model.rows.values, contest(i).*side, features[i], is_category(i));
    };
  };

  result.fill("status", [&](size_t i) { return decisions.rows[rows[i]].status; },
              {"ok", "no_precedent", "ambiguous", "insufficient_data"});
  if (model.estimator) {
    const std::vector<Estimate> estimates = estimate_rows(model, batch, decisions, context);
    result.add(Column::of_reals(
        "best", result.cells<double>([&](size_t i) { return estimates[rows[i]].value; })));
  } else {
    result.add(schema.outcomes.column(
        "best", result.cells<int32_t>([&](size_t i) { return contest(i).best; })));
    result.add(schema.outcomes.column(
        "runner_up", result.cells<int32_t>([&](size_t i) { return contest(i).runner_up; })));
  }
  Strings names;
  for (const Feature& feature : schema.features) names.add(feature.name);
  result.fill(
      "feature", [&](size_t i) { return features[i]; }, std::move(names));
  add_cells("value", "category", [&](size_t i) { return batch.rows.cell(rows[i], features[i]); });
  add_cells("typical", "typical_category", typical_of(&Contest::precedents));
  if (!model.estimator) add_cells("rival", "rival_category", typical_of(&Contest::rivals));
  result.fill("support", [&](size_t i) { return support.amounts[rows[i]][features[i]]; });
  return result.finish();
}

}  // namespace

extern const RowsVerb cbr_explain_verb{
    {"odx_cbr_explain",
     {"rows", "id", "rule", "priors", "thresholds", "costs", "floor", "threads"},
     {as_integer("row"), if_given("id"), as_text("status"), as_given("best"), if_given("runner_up"),
      as_text("feature"), as_real("value"), as_text("category"), as_real("typical"),
      as_text("typical_category"), if_apt(as_real("rival")), if_apt(as_text("rival_category")),
      as_real("support")}},
    cbr_explain};

}  // namespace odx
