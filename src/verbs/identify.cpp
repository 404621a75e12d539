// odx_identify: each row's key, and a fingerprint of the cells that the model reads from it.
#include "base/hash.hpp"
#include "batch/batch.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb identify_verb;

namespace {

uint64_t mix_text(uint64_t hash, std::string_view text) {
  return hash_bytes(text.data(), text.size(), hash);
}

// Of labels and not of their codes, which depend on the batch when they are unseen.
uint64_t fingerprint(const Schema& schema, const Rows& rows, size_t row) {
  uint64_t hash = rows.group.empty() ? 0 : mix(0, rows.group[row]);
  for (size_t j = 0; j < schema.features.size(); ++j) {
    const double cell = rows.cell(row, j);
    hash = schema.features[j].categorical && !is_missing(cell)
               ? mix_text(hash, category_label(schema, rows, j, static_cast<size_t>(cell)))
               : mix(hash, cell_bits(cell));
  }
  if (schema.id) hash = mix_text(hash, rows.id ? id_key(*rows.id, row).value_or("") : "");
  if (schema.time) hash = mix(hash, cell_bits(rows.times[row]));
  if (const std::optional<LongForm>& form = schema.long_form) {
    const int32_t test = rows.tests[row];
    const int32_t word = rows.words[row];
    hash = mix(hash, cell_bits(rows.results[row]));
    hash = mix_text(hash, test < 0 ? "" : label_of(form->tests, rows.unseen_tests, test).key);
    hash = mix_text(hash, word < 0 ? "" : label_of(form->words, rows.unseen_words, word).key);
  }
  if (schema.outcome) {
    const auto known = static_cast<int32_t>(schema.outcomes.labels.size());
    hash = mix(hash, std::min(rows.outcome[row], known));
  }
  return hash;
}

Column outcome_as_read(const Model& model, const Rows& rows) {
  if (const auto& estimator = (model.of_visits ? *model.of_visits : model).estimator) {
    const std::vector<double> values = estimator->measurement().read(model.schema, rows);
    return Column::of_reals("outcome", {values.begin(), values.end()});
  }
  Categories outcomes = model.schema.outcomes;
  outcomes.labels.insert(outcomes.labels.end(), rows.unseen_outcomes.begin(),
                         rows.unseen_outcomes.end());
  return outcomes.column("outcome", rows.outcome);
}

Table identify(const Model& model, const Table* table, Options& options, Context& context) {
  const Selection selection = Selection::read(options);
  const bool with_outcome = model.schema.outcome && options.flag("outcome");
  options.finish();
  const Batch batch =
      Batch::read(model, table, selection, {true, model.schema.outcome.has_value()}, context);
  const Rows& rows = batch.rows;
  Result result(identify_verb, batch.start_result(model, all_positions(rows.size()), context),
                context);
  result.fill("key",
              [&](size_t row) { return rows.keys.empty() ? missing_integer : rows.keys[row]; });
  result.fill("fingerprint",
              [&](size_t row) { return fingerprint(model.schema, rows, row) >> 1U; });
  if (with_outcome) result.add(outcome_as_read(model, rows));
  return result.finish();
}

}  // namespace

extern const RowsVerb identify_verb{{"odx_identify",
                                     {"rows", "id", Option("outcome", "false")},
                                     {as_integer("row"), if_given("id"), as_integer("key"),
                                      as_integer("fingerprint"), on_request(as_given("outcome"))}},
                                    identify};

}  // namespace odx
