// Small seeded tables with some of every kind of mess: gaps, stray words, repeated ids, errors.
#pragma once

#include <string>
#include <string_view>

#include "calls.hpp"

namespace trust {

// Lines of cells separated by tabs, after a line of names.
std::string patients_text(size_t rows, unsigned seed);
// Every column is text, as after SQLite's .import. Null if the library refuses it.
Owned<odx_table> table_of_text(std::string_view text);

inline Owned<odx_table> patients(size_t rows, unsigned seed) {
  return table_of_text(patients_text(rows, seed));
}

}  // namespace trust
