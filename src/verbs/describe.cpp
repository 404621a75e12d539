// The verbs that tell about a model and its inputs: odx_describe, odx_columns, odx_check and
// odx_identify.
#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "batch/batch.hpp"
#include "checks/batch_check.hpp"
#include "verbs/verbs.hpp"

namespace odx {
namespace {

std::string json_array(const std::vector<std::string>& texts) {
  std::string elements;
  for (const std::string& text : texts)
    elements += (elements.empty() ? "" : ",") + json_string(text);
  return concat("[", elements, "]");
}

std::string json_or_null(const std::optional<std::string>& text) {
  return text ? json_string(*text) : "null";
}

uint64_t mix_text(uint64_t hash, std::string_view text) {
  return hash_bytes(text.data(), text.size(), hash);
}

// Of labels and not of their codes, which depend on the batch when they are unseen.
uint64_t fingerprint(const Schema& schema, const Rows& rows, size_t row) {
  uint64_t hash = rows.group.empty() ? 0 : mix(0, rows.group[row]);
  for (size_t j = 0; j < schema.features.size(); ++j) {
    const double cell = (*rows.values)[row][j];
    hash = schema.features[j].categorical && !is_missing(cell)
               ? mix_text(hash, category_label(schema, rows, j, static_cast<size_t>(cell)))
               : mix(hash, cell_bits(cell));
  }
  if (schema.id) hash = mix_text(hash, rows.id ? id_key(*rows.id, row).value_or("") : "");
  if (schema.outcome) {
    const auto known = static_cast<int32_t>(schema.outcomes.labels.size());
    hash = mix(hash, std::min(rows.outcome[row], known));
  }
  return hash;
}

}  // namespace

std::string describe(const Model& model) {
  const CalibratedDetector* detector = nullptr;
  size_t judged = 0;
  size_t flagged = 0;
  for (const Group& group : model.groups) {
    if (!group.detector) continue;
    detector = group.detector.get();
    judged += detector->tally().judged;
    flagged += detector->tally().flagged;
  }
  if (detector == nullptr) fail(Fault::model, "the model has no detector");
  std::vector<std::string> features;
  features.reserve(model.schema.features.size());
  for (const Feature& feature : model.schema.features) features.push_back(feature.name);

  std::string members;
  const auto add = [&members](const char* key, const auto& value) {
    members += concat(members.empty() ? "" : ",", in_quotes(key), ":", value);
  };
  add("method", json_string(detector->method()));
  add("rows", model.rows.size());
  add("flagged", flagged);
  add("not_judged", model.rows.size() - judged);
  add("alpha", detector->alpha() ? exact_text(*detector->alpha()) : "null");
  add("features", json_array(features));
  add("inputs", json_array(input_columns(model.schema)));
  add("id", json_or_null(model.schema.id));
  add("by", json_array(model.schema.by));
  add("outcome", json_or_null(model.schema.outcome));
  add("effect", json_or_null(model.schema.effect));
  add("classifier", model.case_base ? json_string(model.case_base->classifier_name()) : "null");
  add("retained", model.retained);
  add("notes", json_array(model.notes));
  return concat("{", members, "}");
}

Table columns(const Model& model, Options& options) {
  options.finish("odx_columns");
  if (model.case_base) return describe_columns(model.schema, model.case_base->weights());
  std::vector<double> weights;
  weights.reserve(model.schema.features.size());
  for (const Feature& feature : model.schema.features) weights.push_back(feature.weight);
  return describe_columns(model.schema, weights);
}

Table check(const Model& model, const Table* table, Options& options, Context& context) {
  options.threads(context);
  options.finish("odx_check");
  if (table == nullptr) {
    fail(Fault::argument, "odx_check needs a batch of new rows to compare with the training rows");
  }
  return check_table(model.schema, *table, context);
}

Table identify(const Model& model, const Table* table, Options& options, Context& context) {
  const Selection selection = Selection::read(options);
  options.finish("odx_identify");
  const Batch batch =
      Batch::read(model, table, selection, {true, model.schema.outcome.has_value()}, context);
  Array<int64_t> keys(batch.size(), missing_integer);
  std::copy(batch.rows.keys.begin(), batch.rows.keys.end(), keys.begin());
  Array<int64_t> fingerprints(batch.size());
  for (size_t row = 0; row < batch.size(); ++row) {
    fingerprints[row] = static_cast<int64_t>(fingerprint(model.schema, batch.rows, row) >> 1U);
  }
  Table result = batch.start_result(model, all_positions(batch.size()), context);
  result.add(Column::of_integers("key", std::move(keys)));
  result.add(Column::of_integers("fingerprint", std::move(fingerprints)));
  return result;
}

}  // namespace odx
