// Tells whether a table has one line for each result, and which of its columns say what.
#pragma once

#include "schema/records/survey.hpp"

namespace odx {

// What is known of who a line is about, and when.
struct Occasions {
  std::optional<Partition> visits;  // the lines of one patient and time, or of one patient
  bool has_time = false;
  Positions columns;  // that make them
};

struct LongShape {
  Positions tests;
  uint32_t result = 0;
  std::optional<uint32_t> unit;
};

// Completes what the options give. Nothing for a wide table; an error where the choice is open.
std::optional<LongShape> find_long_shape(Survey& survey, const Occasions& occasions);

// The columns that must join `shape.tests`, or tests would be pooled: a specimen, or a posture.
Positions test_qualifiers(Survey& survey, const LongShape& shape, const Occasions& occasions);

// The columns that are about a line's test or result, and not about its visit.
Positions bookkeeping_columns(Survey& survey, const LongShape& shape, const Occasions& occasions);

Partition tests_of(Survey& survey, const Positions& columns);

}  // namespace odx
