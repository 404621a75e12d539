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

// The same columns for patients who are seen three times, and those of a long table besides.
std::string records_text(size_t rows, unsigned seed);
// Whichever of the two suits one of model_kinds().
std::string text_for_kind(const std::string& kind, size_t rows, unsigned seed);
inline Owned<odx_table> table_for_kind(const std::string& kind, size_t rows, unsigned seed) {
  return table_of_text(text_for_kind(kind, rows, seed));
}

}  // namespace trust
