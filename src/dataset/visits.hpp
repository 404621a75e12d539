// Gathers the lines of a long table into a table with one row a visit.
#pragma once

#include "dataset/lookup.hpp"

namespace odx {

// The lines of one patient and time, numbered in the order of their first lines. A line with no
// patient is a visit of its own.
struct Visits {
  Positions of_line;
  Positions first_lines;

  Visits() = default;
  Visits(const Rows& lines, const Patients& patients);
  size_t size() const { return first_lines.size(); }
};

// The tests that enough visits have for cases to be compared on them, as visit_table names them.
std::vector<std::string> common_tests(const Schema& schema, const Rows& lines,
                                      const Visits& visits);

// One row for each of the `chosen` visits: its id, its other columns, those of the `tests`, and its
// outcome and effect if the lines have them. A test that was repeated counts as its median.
Table visit_table(const Schema& schema, const Rows& lines, const Visits& visits,
                  const Positions& chosen, const std::vector<std::string>& tests, Context& context);

// To fit on such a table.
SchemaOptions visit_options(const Schema& schema, const Table& visits);

}  // namespace odx
