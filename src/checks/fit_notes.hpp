// Tells the user what a fit made of the columns.
#pragma once

#include <string>
#include <vector>

#include "schema/infer/infer_column.hpp"

namespace odx {

constexpr const char* limits_note = "Values written with < or > count as their limit";

// To the context, and to the schema's discreet notes. `text` must quote no cell.
void note_openly(const std::string& text, Schema& schema, Context& context);

// Writes the notes of the fit, and each kept column's own.
void note_columns(const std::vector<InferredColumn>& inferred_columns, Schema& schema,
                  Context& context);

// Names the columns that were set aside as constant, though which rows have them tells the outcome.
void note_marking_constants(const Table& table, const Rows& rows, const Schema& schema,
                            Context& context);

// Names the tests of a long table that have piles of a code.
void note_sentinels_of_tests(const Rows& rows, Schema& schema, Context& context);

// Each reason with its columns: `"id" (an identifier); "a" and "b" (constant)`.
std::string set_aside_list(const std::vector<InferredColumn>& inferred_columns,
                           const Schema& schema);

}  // namespace odx
