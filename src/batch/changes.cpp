#include "batch/changes.hpp"

#include "base/error.hpp"
#include "batch/comparison.hpp"

namespace odx {

BatchOptions BatchOptions::read(Options& options) {
  return {Selection::read(options), options.texts("changed")};
}

CheckedBatch CheckedBatch::read(const Model& model, const Table* table, const BatchOptions& options,
                                Needs needs, Context& context) {
  if (table == nullptr) return {Batch::read(model, table, options.selection, needs, context), {}};
  Batch batch = Batch::read(model, table, {{}, {}, options.selection.is_by_row}, needs, context);
  std::vector<std::string> changed = options.changed.value_or(std::vector<std::string>());
  if (!options.changed && context.part == nullptr) {
    const std::vector<BatchProblem> problems = check_batch(model, batch.rows, context);
    changed = changed_names(problems);
    for (const BatchProblem& problem : problems) {
      context.note(concat("Check ", in_quotes(problem.name),
                          problem.group.empty() ? "" : " in the group " + in_quotes(problem.group),
                          " before reading the alarms: ", problem.detail));
    }
  }
  if (options.selection.is_given()) batch = batch.select(model, options.selection, context);
  if (options.changed || context.part == nullptr)
    return {std::move(batch), [changed] { return changed; }};
  return {std::move(batch), [&context] { return context.part->changed_columns(context); }};
}

Column CheckedBatch::notes(const Positions& flagged) const {
  Column notes = batch.rows.notes.value_or(
      Column::of_codes("", Array<int32_t>(batch.size(), missing_code), {}));
  notes.name = "note";
  const auto names = changed && !flagged.empty() ? changed() : std::vector<std::string>();
  if (names.empty()) return notes;
  const std::string warning = concat("this batch differs from the training rows in ",
                                     quoted_list(names), "; see odx_check");
  const int32_t alone = notes.labels.add(warning);
  for (const uint32_t row : flagged) {
    notes.codes[row] =
        notes.is_null(row) ? alone : notes.labels.add(concat(notes.text(row), "; ", warning));
  }
  return notes;
}

}  // namespace odx
