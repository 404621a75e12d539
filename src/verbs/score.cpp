// odx_score, odx_explain, and odx_assess, which gives both results.
#include "batch/assessment.hpp"
#include "batch/changes.hpp"
#include "verbs/explanation_table.hpp"
#include "verbs/verbs.hpp"

namespace odx {
namespace {

Positions flagged_rows(const std::vector<Verdict>& verdicts) {
  Positions flagged;
  for (uint32_t row = 0; row < verdicts.size(); ++row) {
    if (verdicts[row].outlier) flagged.push_back(row);
  }
  return flagged;
}

std::string reason_for(const Model& model, const Batch& batch, const Explanations& explanations,
                       size_t row) {
  const CalibratedDetector& detector = *model.groups[group_of(batch.rows, row)].detector;
  return reason(model.schema, batch.rows, explanations, row, detector, {});
}

// `reasons` has a sentence for each of the rows `flagged`.
Table score_table(const Model& model, const CheckedBatch& checked,
                  const std::vector<Verdict>& verdicts, const Positions& flagged, Strings reasons,
                  const Context& context) {
  const size_t rows = verdicts.size();
  Array<double> scores(rows);
  Array<double> p_values(rows);
  Array<int32_t> outliers(rows);
  Array<int32_t> statuses(rows);
  Array<int32_t> features(rows);
  for (size_t row = 0; row < rows; ++row) {
    const Verdict& verdict = verdicts[row];
    scores[row] = verdict.score;
    p_values[row] = verdict.p_value;
    outliers[row] = verdict.is_judged() ? static_cast<int32_t>(verdict.outlier) : missing_code;
    statuses[row] = verdict.is_judged() ? 0 : 1;
    features[row] = verdict.feature;
  }
  Array<int32_t> sentences(rows, missing_code);
  for (size_t i = 0; i < flagged.size(); ++i) sentences[flagged[i]] = static_cast<int32_t>(i);

  Table result = checked.batch.start_result(model, all_positions(rows), context);
  result.add(Column::of_reals("score", std::move(scores)));
  result.add(Column::of_reals("p_value", std::move(p_values)));
  result.add(Column::of_booleans("outlier", std::move(outliers)));
  result.add(Column::of_codes("status", std::move(statuses), Strings({"ok", "insufficient_data"})));
  result.add(feature_column(model.schema, std::move(features)));
  result.add(Column::of_codes("reason", std::move(sentences), std::move(reasons)));
  result.add(checked.notes(flagged));
  return result;
}

}  // namespace

Table score(const Model& model, const Table* table, Options& options, Context& context) {
  const auto read = BatchOptions::read(options, context);
  options.finish("odx_score");
  const auto checked = CheckedBatch::read(model, table, read, {}, context);
  const std::vector<Verdict> verdicts = judge(model, checked.batch, context);

  // Only the flagged rows need expected values, for their sentences.
  const Positions flagged = flagged_rows(verdicts);
  Strings reasons;
  if (!flagged.empty()) {
    const Batch odd = checked.batch.take(flagged);
    const Explanations explanations = explain_rows(model, odd, context);
    for (size_t row = 0; row < odd.size(); ++row) {
      reasons.add(reason_for(model, odd, explanations, row));
    }
  }
  return score_table(model, checked, verdicts, flagged, std::move(reasons), context);
}

Table explain(const Model& model, const Table* table, Options& options, Context& context) {
  options.threads(context);
  const Selection selection = Selection::read(options);
  const ExplainOptions shown = ExplainOptions::read(options, model.schema);
  options.finish("odx_explain");
  const Batch batch = Batch::read(model, table, selection, {}, context);
  return explanation_table(model, batch, explain_rows(model, batch, context), shown, context);
}

std::pair<Table, Table> assess(const Model& model, const Table* table, Options& options,
                               Context& context) {
  const auto read = BatchOptions::read(options, context);
  const ExplainOptions shown = ExplainOptions::read(options, model.schema);
  options.finish("odx_assess");
  const auto checked = CheckedBatch::read(model, table, read, {}, context);
  const Explanations explanations = explain_rows(model, checked.batch, context);
  const Positions flagged = flagged_rows(explanations.verdicts);
  Strings reasons;
  for (const uint32_t row : flagged)
    reasons.add(reason_for(model, checked.batch, explanations, row));
  Table scores =
      score_table(model, checked, explanations.verdicts, flagged, std::move(reasons), context);
  return {std::move(scores), explanation_table(model, checked.batch, explanations, shown, context)};
}

}  // namespace odx
