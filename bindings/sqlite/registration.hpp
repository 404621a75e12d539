// What the functions and virtual tables share in making themselves known to SQLite.
#pragma once

#include <memory>
#include <string>

#include "connection.hpp"

namespace odx_sql {

struct VirtualTable : sqlite3_vtab {
  explicit VirtualTable(std::shared_ptr<Connection> owner)
      : sqlite3_vtab{}, connection(std::move(owner)) {}

  // Runs `work`, and returns a result code.
  template <class Work>
  int guard(const Work& work) noexcept {
    int result = SQLITE_OK;
    connection->guard(work, [&](const char* message, int code) {
      sqlite3_free(zErrMsg);
      zErrMsg = sqlite3_mprintf("%s", message);
      result = code;
    });
    return result;
  }

  std::shared_ptr<Connection> connection;
};

// The table has no rowid, so that `rowid` in a join means the other table's.
inline int declare_table(sqlite3* db, const std::string& columns, const char* key) {
  const std::string sql =
      "CREATE TABLE x (" + columns + ", PRIMARY KEY (" + key + ")) WITHOUT ROWID";
  return sqlite3_declare_vtab(db, sql.c_str());
}

// What SQLite keeps for each function and table. The last one to go frees the connection's state.
template <class Entry>
struct Registration {
  std::shared_ptr<Connection> connection;
  const Entry* entry;

  static void destroy(void* self) { delete static_cast<Registration*>(self); }
};

// Each returns a result code.
int register_table_functions(const std::shared_ptr<Connection>& connection);
int register_model_list(const std::shared_ptr<Connection>& connection);
int register_scalar_functions(const std::shared_ptr<Connection>& connection);

}  // namespace odx_sql
