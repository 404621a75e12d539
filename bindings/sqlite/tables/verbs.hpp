// The verbs that SQL offers as table functions. A new one is an entry in verbs.cpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core.hpp"

namespace odx_sql {

// How a verb uses its source, and so what `row` means in its result.
enum class Reading {
  by_row,   // answers for each row apart, so a long table is read in parts; with none, for the
            // training rows
  sample,   // compares the table with the training rows
  whole,    // sums the table up; with none, the training rows
  queries,  // answers for the training rows, in the light of the table
  alone,    // answers for the table's rows, and takes no model
  nothing,  // takes no table
};

struct Verb {
  const char* name;
  const char* core_name;
  odx_verb_fn call;
  Reading reading;
  // The result's columns as SQL declares them. Any others are in the hidden column odx_more.
  std::vector<std::string> columns = {};

  bool takes_model() const { return reading != Reading::alone; }
  bool takes_source() const { return reading != Reading::nothing; }
};

const std::vector<Verb>& verbs();

// "score" for "score REAL".
inline std::string_view declared_name(std::string_view column) {
  return column.substr(0, column.find(' '));
}

}  // namespace odx_sql
