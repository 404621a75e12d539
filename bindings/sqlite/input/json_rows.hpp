// New rows given as JSON.
#pragma once

#include <string_view>

#include "input/cells.hpp"
#include "input/source.hpp"

namespace odx_sql {

// Whether a source is meant as JSON, and not as the name of a table.
bool is_json_rows(std::string_view text);

// An object of cells, or an array of such objects. Keys are matched to the wanted columns in either
// case, and a wanted key that one row has must be in all. Throws Error.
Rows parse_json_rows(std::string_view json, const Wanted& wanted);

}  // namespace odx_sql
