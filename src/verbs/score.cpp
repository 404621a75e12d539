// odx_score: how unusual each row is, and whether it is flagged.

#include "explain/cell_reason.hpp"
#include "verbs/assess.hpp"

namespace odx {
namespace {

Strings reasons_for(const Model& model, const Batch& batch, const Explanations& explanations,
                    const Positions& rows) {
  Strings reasons;
  for (const uint32_t row : rows) {
    const CalibratedDetector* detector = detector_of(model, batch.rows, row);
    reasons.add(reason(model.schema, batch.rows, explanations, row, detector, {}));
  }
  return reasons;
}

void add_history_notes(const Model& model, const Rows& rows, const std::vector<Verdict>& verdicts,
                       Column& notes) {
  const std::array texts = {
      "this visit is unlike the patient's others, and may be another patient's",
      "the model has too few results of this test, in this unit, to judge by",
      "the result is a word among numbers, and counts as missing"};
  const auto first = static_cast<int32_t>(notes.labels.size());
  for (const char* text : texts) notes.labels.add(text);
  const std::vector<TestModel>& tests = model.history->model.tests();
  for (size_t row = 0; row < verdicts.size(); ++row) {
    int32_t note = verdicts[row].is_misfiled ? 0 : -1;
    if (model.schema.is_long() && !verdicts[row].is_judged() && rows.tests[row] >= 0) {
      const auto test = static_cast<size_t>(rows.tests[row]);
      const bool is_known = test < tests.size() && tests[test].numbers;
      if (rows.words[row] >= 0 || !is_missing(rows.results[row])) note = is_known ? 2 : 1;
    }
    if (note < 0) continue;
    notes.codes[row] =
        notes.is_null(row) ? first + note : notes.labels.add(notes.text(row) + "; " + texts[note]);
  }
}

Table score(const Model& model, const Table* table, Options& options, Context& context) {
  const auto read = BatchOptions::read(options);
  options.finish();
  const auto checked = CheckedBatch::read(model, table, read, {}, context);
  LeadingFindings leading;
  const std::vector<Verdict> verdicts = judge(model, checked.batch, context, &leading);
  return score_table(model, checked, verdicts, leading, nullptr, context);
}

}  // namespace

const RowsVerb score_verb{{"odx_score",
                           {"rows", "id", "changed", "threads"},
                           {as_integer("row"),
                            if_given("id"),
                            as_real("score"),
                            as_real("p_value"),
                            as_boolean("outlier"),
                            as_text("status"),
                            as_text("feature"),
                            as_text("reason"),
                            as_text("note"),
                            {"p_same_patient", ColumnType::real, Presence::if_given},
                            if_given("time"),
                            if_given("unit")}},
                          score};

Table score_table(const Model& model, const CheckedBatch& checked,
                  const std::vector<Verdict>& verdicts, const LeadingFindings& leading,
                  const Explanations* explained, const Context& context) {
  const Positions flagged =
      positions_where(verdicts.size(), [&](uint32_t row) { return verdicts[row].outlier; });
  const Positions unexplained =
      filtered(flagged, [&](uint32_t row) { return leading.count(row) == 0; });
  Strings reasons;
  if (explained != nullptr) {
    reasons = reasons_for(model, checked.batch, *explained, unexplained);
  } else if (!unexplained.empty()) {
    // Only the flagged rows need expected values, for their sentences.
    const Batch odd = checked.batch.take(unexplained);
    reasons = reasons_for(model, odd, explain_rows(model, odd, context), all_positions(odd.size()));
  }
  Array<int32_t> sentences(verdicts.size(), missing_code);
  for (size_t i = 0; i < unexplained.size(); ++i)
    sentences[unexplained[i]] = static_cast<int32_t>(i);
  for (const auto& [row, finding] : leading) {
    const Rows& rows = checked.batch.rows;
    sentences[row] =
        reasons.add(cell_reason(model.schema, rows, finding, detector_of(model, rows, row), {}));
  }

  const auto is_judged = [&](size_t i) { return verdicts[i].is_judged(); };
  const Rows& rows = checked.batch.rows;
  const Positions all = all_positions(verdicts.size());
  Result result(score_verb, checked.batch.start_result(model, all, context), context);
  result.fill("score", [&](size_t i) { return verdicts[i].score; });
  result.fill("p_value", [&](size_t i) { return verdicts[i].p_value; });
  result.fill("outlier",
              [&](size_t i) { return is_judged(i) ? int32_t{verdicts[i].outlier} : missing_code; });
  result.fill("status", [&](size_t i) { return !is_judged(i); }, {"ok", "insufficient_data"});
  result.fill(
      "feature",
      [&](size_t i) { return model.schema.is_long() ? rows.tests[i] : verdicts[i].feature; },
      feature_names(model.schema, rows));
  result.add(Column::of_codes("reason", std::move(sentences), std::move(reasons)));
  Column notes = checked.notes(flagged);
  if (model.history) add_history_notes(model, rows, verdicts, notes);
  result.add(std::move(notes));
  if (model.history && model.history->model.history() != History::none) {
    result.fill("p_same_patient", [&](size_t i) { return verdicts[i].p_same_patient; });
  }
  add_time(model.schema, rows, all, result);
  add_unit(model.schema, rows, all, result);
  return result.finish();
}

}  // namespace odx
