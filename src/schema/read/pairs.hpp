// Cells that hold two numbers, as 120/80 and 1:64 do. Such a column is read as two.
#pragma once

#include <optional>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

// One of the two numbers of each cell, as the text of a column of its own. A lone number is the
// first, and a word stands in both.
Column part_of_pairs(const Column& column, Part part);

// The table with two columns in place of each that holds pairs, or nothing if none does. `sources`
// gets two in those places as well, and an option that names such a column comes to name both.
std::optional<Table> with_pairs_split(const Table& table, std::vector<Source>& sources,
                                      SchemaOptions& options);

// The features that a name stands for: none, one, or both numbers of a pair.
Positions features_named(const Schema& schema, std::string_view name);

}  // namespace odx
