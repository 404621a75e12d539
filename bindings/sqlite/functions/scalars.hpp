// The scalar functions. A new one is a function here and an entry in scalars.cpp.
#pragma once

#include "connection.hpp"
#include "input/arguments.hpp"

namespace odx_sql {

using Scalar = void(Connection& connection, const Arguments& arguments, sqlite3_context* result);

// row_functions.cpp
Scalar score_row, explain_row, classify_row;
// model_functions.cpp
Scalar fit_model, retain_cases, prune_cases, import_model, export_model, drop_model;
// report_functions.cpp
Scalar report_page, influence_page;

// SQLite's JSON functions will take it as JSON, and not as a string.
void set_json_result(sqlite3_context* result, std::string_view json);

}  // namespace odx_sql
