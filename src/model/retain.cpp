// odx_cbr_retain: a case base that also holds some confirmed cases.
#include "base/error.hpp"
#include "base/hash.hpp"
#include "model/cases.hpp"
#include "model/changes.hpp"
#include "model/verbs.hpp"

namespace odx {
namespace {

// The rows of `added` that are cases, and repeat no stored one in id, features and outcome. Those
// with an id must not repeat each other either; without one, equal rows may be different patients.
Positions new_cases(const Model& model, const Rows& added, Context& context) {
  const Rows all = extended(model.schema, model.rows, added).rows;
  const Owners owners(all.id);
  const size_t width = model.schema.features.size();
  const size_t stored = model.rows.size();
  RowSlots slots(all.size());
  Positions fresh;
  size_t unusable = 0;
  for (size_t row = 0; row < all.size(); ++row) {
    const double* values = (*all.values)[row];
    if (all.outcome[row] == missing_code || !has_cells(model.schema, values)) {
      unusable += row < stored ? 0 : 1;
      continue;
    }
    const uint64_t hash = mix(mix(hash_cells(values, width), all.outcome[row]), owners.of_row(row));
    const size_t first = slots.find_or_add(hash, row, [&](int32_t other) {
      return all.outcome[other] == all.outcome[row] && owners.of_row(other) == owners.of_row(row) &&
             are_equal_rows((*all.values)[other], values, width);
    });
    if (first >= stored && (first == row || owners.of_row(row) < 0)) fresh.push_back(row - stored);
  }
  std::string note = concat("Retained ", counted(fresh.size(), "case"));
  const size_t repeated = added.size() - fresh.size() - unusable;
  if (repeated > 0) note += concat("; skipped ", repeated, " already there");
  if (unusable > 0) note += concat("; skipped ", unusable, " with no outcome or no values");
  context.note(note + ".");
  return fresh;
}

}  // namespace

Model retain(const Model& model, const Table& table, Options& options, Context& context) {
  case_base_of(model, "odx_cbr_retain");
  options.threads(context);
  options.finish("odx_cbr_retain");
  const Rows added = CheckedBatch::read(model, &table, {}, {true, true}, context).batch.rows;
  const Positions fresh = new_cases(model, added, context);
  TrainingSet set = extended(model.schema, model.rows, added.take(fresh));
  const std::vector<std::string>& labels = set.schema.outcomes.labels;
  const auto known = static_cast<ptrdiff_t>(model.schema.outcomes.labels.size());
  if (labels.begin() + known != labels.end()) {
    context.note(
        concat("New outcomes: ", quoted_list({labels.begin() + known, labels.end()}), "."));
  }
  Model grown = refit(model, std::move(set), context);
  grown.retained += fresh.size();
  return grown;
}

}  // namespace odx
