// Runs a verb of the case base on the visits of a long table.
#pragma once

#include "batch/changes.hpp"
#include "verbs/verb.hpp"

namespace odx {

// For a verb that answers row by row, and takes the options in `asked` from here. Each line gets
// what its visit does.
Table answer_by_visit(const RowsVerb& verb, const Model& model, const Table* table,
                      const BatchOptions& asked, Options& options, Context& context);

// For a verb that needs the whole table. A result about the stored cases is given line for line.
Table answer_on_visits(const RowsVerb& verb, const Model& model, const Table* table, Needs needs,
                       Options& options, Context& context);

}  // namespace odx
