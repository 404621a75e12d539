#include "functions/scalars.hpp"

#include <array>

#include "functions/direct_call.hpp"
#include "registration.hpp"

namespace odx_sql {
namespace {

// SQLITE_RESULT_SUBTYPE, which older headers lack. New builds demand it, and old ones ignore it.
constexpr int gives_json = 0x001000000;
// A view or trigger in someone else's database cannot run it. No function that names a model is
// DETERMINISTIC: a refit would corrupt an index on it.
constexpr int writes = SQLITE_DIRECTONLY;

struct ScalarFunction {
  const char* name;
  Scalar* run;
  size_t fewest;
  size_t most;
  int flags;
  const char* parameters;
};

void give_version(Connection& /*connection*/, const Arguments& /*arguments*/,
                  sqlite3_context* result) {
  set_result(result, Cell::of_text(odx_version()));
}

constexpr const char* row_parameters =
    "model, table, rowid [, options]) or (model, json [, options]";

constexpr std::array<ScalarFunction, 12> scalar_functions{{
    {"odx_fit", fit_model, 2, 3, writes | gives_json, "model, table [, options]"},
    {"odx_cbr_retain", retain_cases, 2, 3, writes | gives_json, "model, table [, options]"},
    {"odx_cbr_prune", prune_cases, 3, 3, writes | gives_json, "model, new_model, options"},
    {"odx_import", import_model, 2, 3, writes | gives_json, "model, bytes [, options]"},
    {"odx_drop", drop_model, 1, 1, writes, "model"},
    {"odx_export", export_model, 1, 1, 0, "model"},
    {"odx_score", score_row, 2, 4, 0, row_parameters},
    {"odx_explain", explain_row, 2, 4, gives_json, row_parameters},
    {"odx_cbr_classify", classify_row, 2, 4, gives_json, row_parameters},
    {"odx_report", report_page, 1, 3, 0, "model [, table [, options]]"},
    {"odx_influence_report", influence_page, 2, 2, 0, "table, options"},
    {"odx_version", give_version, 0, 0, 0, ""},
}};

void run_scalar(sqlite3_context* result, int count, sqlite3_value** values) {
  const auto& registration = *static_cast<Registration<ScalarFunction>*>(sqlite3_user_data(result));
  const ScalarFunction& function = *registration.entry;
  sqlite3* db = registration.connection->db();
  registration.connection->guard(
      [&] {
        const Arguments arguments(db, count, values);
        if (arguments.size() < function.fewest || arguments.size() > function.most) {
          throw Error(std::string(function.name) + " takes the arguments (" + function.parameters +
                      ")");
        }
        if ((function.flags & writes) != 0) require_direct_call(db, function.name);
        function.run(*registration.connection, arguments, result);
      },
      [&](const char* message, int code) {
        sqlite3_result_error(result, message, -1);
        sqlite3_result_error_code(result, code);
      });
}

}  // namespace

void set_json_result(sqlite3_context* result, std::string_view json) {
  set_result(result, Cell::of_text(json));
  sqlite3_result_subtype(result, 'J');
}

int register_scalar_functions(const std::shared_ptr<Connection>& connection) {
  using Registered = Registration<ScalarFunction>;
  for (const ScalarFunction& function : scalar_functions) {
    for (const int count : {-1, 2, 3}) {
      // These entries let the bytecode show which calls may be the short form.
      if (count > 0 && function.run != explain_row) continue;
      const int code = sqlite3_create_function_v2(
          connection->db(), function.name, count, SQLITE_UTF8 | function.flags,
          new Registered{connection, &function}, run_scalar, nullptr, nullptr, Registered::destroy);
      if (code != SQLITE_OK) return code;
    }
  }
  return SQLITE_OK;
}

}  // namespace odx_sql
