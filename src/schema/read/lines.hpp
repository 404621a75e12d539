// Reads each row's time and, in a long table, each line's test and result.
#pragma once

#include <functional>

#include "schema/read/row_notes.hpp"

namespace odx {

using ColumnOf = std::function<const Column&(const Source&)>;

// By the rules in the schema's sources. Tests and words that it does not know become unseen ones.
void read_lines(const Schema& schema, const Table& table, const ColumnOf& column_of,
                const Context& context, Rows& rows, RowNotes& notes);

// Makes the unseen tests and words of the training rows known, with a note of tests in two units.
void learn_labels_of_lines(TrainingSet& set, Context& context);

// `limits` are by the tests' names.
void set_test_limits(const std::map<std::string, Limits>& limits, LongForm& form);

}  // namespace odx
