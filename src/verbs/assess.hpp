// The results of odx_score and odx_explain, which odx_assess gives together.
#pragma once

#include "batch/assessment.hpp"
#include "batch/changes.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb score_verb;
extern const RowsVerb explain_verb;

// `explained` is of the whole batch, or null.
Table score_table(const Model& model, const CheckedBatch& checked,
                  const std::vector<Verdict>& verdicts, const LeadingFindings& leading,
                  const Explanations* explained, const Context& context);
Table explanation_table(const Model& model, const Batch& batch, const Explanations& explanations,
                        const ExplainOptions& shown, const Context& context);
// In a long table those are its tests, the unseen ones last.
Strings feature_names(const Schema& schema, const Rows& rows);
// Add `time` and `unit` for the lines of a result, which are of these `rows` of the batch, if the
// model has them.
void add_time(const Schema& schema, const Rows& batch, const Positions& rows, Result& result);
void add_unit(const Schema& schema, const Rows& batch, const Positions& rows, Result& result);
Strings word_names(const Schema& schema, const Rows& rows);
// Turns codes within each line's feature into a text column.
Column category_column(std::string name, Array<int32_t> codes, const Positions& features,
                       const Schema& schema, const Rows& rows);

}  // namespace odx
