// odx_assess: the results of odx_score and odx_explain, for the price of one search.
#include "verbs/assess.hpp"

namespace odx {
namespace {

std::pair<Table, Table> assess(const Model& model, const Table* table, Options& options,
                               Context& context) {
  const auto read = BatchOptions::read(options);
  const ExplainOptions shown = ExplainOptions::read(options, model.schema);
  options.finish();
  const auto checked = CheckedBatch::read(model, table, read, {}, context);
  const Explanations explanations = explain_rows(model, checked.batch, context);
  return {score_table(model, checked, explanations.verdicts, explanations.leading, &explanations,
                      context),
          explanation_table(model, checked.batch, explanations, shown, context)};
}

}  // namespace

extern const VerbOf<std::pair<Table, Table>, const Model&, const Table*> assess_verb{
    {"odx_assess", {"rows", "id", "changed", "columns", cutoffs_option, "threads"}, {}}, assess};

}  // namespace odx
