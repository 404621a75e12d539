// odx_score: how unusual each row is, and whether it is flagged.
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

Table score(const Model& model, const Table* table, Options& options, Context& context) {
  const auto read = BatchOptions::read(options);
  options.finish();
  const auto checked = CheckedBatch::read(model, table, read, {}, context);
  return score_table(model, checked, judge(model, checked.batch, context), nullptr, context);
}

}  // namespace

const RowsVerb score_verb{{"odx_score",
                           {"rows", "id", "changed", "threads"},
                           {as_integer("row"), if_given("id"), as_real("score"), as_real("p_value"),
                            as_boolean("outlier"), as_text("status"), as_text("feature"),
                            as_text("reason"), as_text("note")}},
                          score};

Table score_table(const Model& model, const CheckedBatch& checked,
                  const std::vector<Verdict>& verdicts, const Explanations* explained,
                  const Context& context) {
  Positions flagged;
  Array<int32_t> sentences(verdicts.size(), missing_code);
  for (uint32_t row = 0; row < verdicts.size(); ++row) {
    if (!verdicts[row].outlier) continue;
    sentences[row] = static_cast<int32_t>(flagged.size());
    flagged.push_back(row);
  }
  Strings reasons;
  if (explained != nullptr) {
    reasons = reasons_for(model, checked.batch, *explained, flagged);
  } else if (!flagged.empty()) {
    // Only the flagged rows need expected values, for their sentences.
    const Batch odd = checked.batch.take(flagged);
    reasons = reasons_for(model, odd, explain_rows(model, odd, context), all_positions(odd.size()));
  }

  const auto is_judged = [&](size_t i) { return verdicts[i].is_judged(); };
  Result result(score_verb,
                checked.batch.start_result(model, all_positions(verdicts.size()), context),
                context);
  result.fill("score", [&](size_t i) { return verdicts[i].score; });
  result.fill("p_value", [&](size_t i) { return verdicts[i].p_value; });
  result.fill("outlier",
              [&](size_t i) { return is_judged(i) ? int32_t{verdicts[i].outlier} : missing_code; });
  result.fill("status", [&](size_t i) { return !is_judged(i); }, {"ok", "insufficient_data"});
  result.fill(
      "feature", [&](size_t i) { return verdicts[i].feature; }, feature_names(model.schema));
  result.add(Column::of_codes("reason", std::move(sentences), std::move(reasons)));
  result.add(checked.notes(flagged));
  return result.finish();
}

}  // namespace odx
