// What a file's layout, or the way that the host read it, leaves in a table.
#pragma once

#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

// Fails if the file was split into lines or fields wrongly, or its header was read as a row.
void require_sound_layout(const Table& table, const Context& context);

// A sentence on how a file comes to be one text column; "" for any other table.
std::string single_column_advice(const Table& table);

// Whether the names of the features look like a row of their values.
bool lacks_header(const Schema& schema);

// Whether a cell is its column's name, also as R rewrites names.
bool repeats_heading(const Column& column, size_t row);
// Whether so many such cells, of so many, make their row a header.
inline bool is_header_row(size_t repeats, size_t columns) {
  return repeats >= std::min<size_t>(2, columns) && 2 * repeats >= columns;
}
constexpr const char* header_row_note = "this row repeats the header, and counts as blank";

// Rows that describe no case.
struct ForeignRows {
  Positions headers;
  Positions totals;
};
// The one row that says "Total" in some column, and whose other cells mostly add up their columns.
Positions find_totals_row(const Table& table);
ForeignRows find_foreign_rows(const Table& table);
Table with_blank_rows(Table table, const ForeignRows& rows);

size_t count_filled_rows(const Table& table);

}  // namespace odx
