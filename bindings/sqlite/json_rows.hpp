// New rows given as JSON.
#pragma once

#include <string_view>

#include "cells.hpp"

namespace odx_sql {

// Whether a source is meant as JSON, and not as the name of a table.
bool is_json_rows(std::string_view text);

// An object of cells, or an array of such objects. A key that only some rows have is missing in
// the others. Throws Error.
Rows parse_json_rows(std::string_view json);

}  // namespace odx_sql
