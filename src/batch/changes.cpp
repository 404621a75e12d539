#include "batch/changes.hpp"

#include "base/error.hpp"
#include "checks/batch_check.hpp"

namespace odx {

BatchOptions BatchOptions::read(Options& options, Context& context) {
  options.threads(context);
  return {Selection::read(options), options.texts("changed")};
}

CheckedBatch CheckedBatch::read(const Model& model, const Table* table, const BatchOptions& options,
                                Needs needs, Context& context) {
  if (table == nullptr) return {Batch::read(model, table, options.selection, needs, context), ""};
  Batch batch = Batch::read(model, table, {}, needs, context);
  std::vector<std::string> changed = options.changed.value_or(std::vector<std::string>());
  if (!options.changed) {
    for (const BatchProblem& problem : check_batch(model.schema, batch.rows, context)) {
      changed.push_back(problem.name);
      context.note(concat("Check ", in_quotes(problem.name),
                          " before reading the alarms: ", problem.detail));
    }
  }
  if (options.selection.is_given()) batch = batch.select(model, options.selection, context);
  return {std::move(batch), changed.empty()
                                ? ""
                                : concat("this batch differs from the training rows in ",
                                         quoted_list(changed), "; see odx_check")};
}

Column CheckedBatch::notes(const Positions& flagged) const {
  Column notes = batch.rows.notes.value_or(
      Column::of_codes("", Array<int32_t>(batch.size(), missing_code), {}));
  notes.name = "note";
  if (warning.empty()) return notes;
  const int32_t alone = notes.labels.add(warning);
  for (const uint32_t row : flagged) {
    notes.codes[row] =
        notes.is_null(row) ? alone : notes.labels.add(concat(notes.text(row), "; ", warning));
  }
  return notes;
}

}  // namespace odx
