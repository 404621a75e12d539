// The entry point, which SQLite finds by the file's name: odx.
#include "registration.hpp"

SQLITE_EXTENSION_INIT1

namespace odx_sql {
namespace {

// Earlier releases may flatten AS MATERIALIZED away, and a scan would then see its own results.
constexpr int oldest_sqlite = 3'039'000;

int register_everything(sqlite3* db) {
  const auto runs = [db](const char* sql) {
    return sqlite3_exec(db, sql, nullptr, nullptr, nullptr) == SQLITE_OK;
  };
  // A connection learns its database's encoding from the schema, and cannot change it under a
  // running odx_fit. A database that cannot be read yet is no reason to refuse.
  runs("SELECT 1 FROM main.sqlite_master WHERE 0");
  // On a second load all is there already, and a function cannot be replaced under the statement
  // that calls load_extension().
  if (runs("SELECT odx_version()")) return SQLITE_OK;
  const auto connection = std::make_shared<Connection>(db);
  int code = register_model_list(connection);
  if (code == SQLITE_OK) code = register_table_functions(connection);
  return code == SQLITE_OK ? register_scalar_functions(connection) : code;
}

}  // namespace
}  // namespace odx_sql

#ifdef _WIN32
#define ODX_EXPORTED __declspec(dllexport)
#else
#define ODX_EXPORTED __attribute__((visibility("default")))
#endif

extern "C" ODX_EXPORTED int sqlite3_odx_init(sqlite3* db, char** error,
                                             const sqlite3_api_routines* api) {
  const auto refuse = [&](const char* message) {
    if (error != nullptr) *error = api->mprintf("%s", message);
    return SQLITE_ERROR;
  };
  if (api->libversion_number() < odx_sql::oldest_sqlite) {
    if (error != nullptr)
      *error = api->mprintf("odx needs SQLite 3.39 or later, but this is %s", api->libversion());
    return SQLITE_ERROR;
  }
  // The routines are kept once for each loaded file.
  if (sqlite3_api != nullptr && sqlite3_api != api) {
    return refuse("another copy of SQLite in this process has loaded this file; load a copy of it");
  }
  if (sqlite3_api == nullptr) sqlite3_api = api;
  try {
    return odx_sql::register_everything(db);
  } catch (const std::exception& failure) {
    return refuse(failure.what());
  }
}
