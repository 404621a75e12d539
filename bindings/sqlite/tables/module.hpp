// Makes a virtual table of a C++ class. The table has declaration(), key and plan(); its Scan has
// start(), advance(), at_end() and read().
#pragma once

#include "registration.hpp"

namespace odx_sql {

struct VirtualTable : sqlite3_vtab {
  std::shared_ptr<Connection> connection;
};

// Runs `work`, and returns a result code.
template <class Work>
int guard(sqlite3_vtab* table, const Work& work) noexcept {
  int result = SQLITE_OK;
  static_cast<VirtualTable*>(table)->connection->guard(work, [&](const char* message, int code) {
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", message);
    result = code;
  });
  return result;
}

template <class Table, class Scan, class Entry>
int register_table(const char* name, const Registration<Entry>& registration) {
  static const sqlite3_module methods = [] {
    sqlite3_module module{};
    module.xConnect = [](sqlite3* db, void* data, int, const char* const*, sqlite3_vtab** result,
                         char**) {
      try {
        auto table = std::make_unique<Table>(*static_cast<Registration<Entry>*>(data));
        // With no rowid of its own, `rowid` in a join means the other table's.
        const std::string sql = "CREATE TABLE x (" + table->declaration() + ", PRIMARY KEY (" +
                                Table::key + ")) WITHOUT ROWID";
        const int code = sqlite3_declare_vtab(db, sql.c_str());
        if (code == SQLITE_OK) *result = table.release();
        return code;
      } catch (const std::bad_alloc&) {
        return SQLITE_NOMEM;
      }
    };
    module.xBestIndex = [](sqlite3_vtab* table, sqlite3_index_info* info) {
      return static_cast<Table*>(table)->plan(info);
    };
    module.xDisconnect = [](sqlite3_vtab* table) {
      delete static_cast<Table*>(table);
      return SQLITE_OK;
    };
    module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** scan) {
      return guard(table, [&] { *scan = new Scan(*static_cast<Table*>(table)); });
    };
    module.xClose = [](sqlite3_vtab_cursor* scan) {
      delete static_cast<Scan*>(scan);
      return SQLITE_OK;
    };
    module.xFilter = [](sqlite3_vtab_cursor* scan, int plan, const char*, int count,
                        sqlite3_value** values) {
      return guard(scan->pVtab, [&] { static_cast<Scan*>(scan)->start(plan, count, values); });
    };
    module.xNext = [](sqlite3_vtab_cursor* scan) {
      return guard(scan->pVtab, [&] { static_cast<Scan*>(scan)->advance(); });
    };
    module.xEof = [](sqlite3_vtab_cursor* scan) {
      return static_cast<Scan*>(scan)->at_end() ? 1 : 0;
    };
    module.xColumn = [](sqlite3_vtab_cursor* scan, sqlite3_context* result, int column) {
      return guard(scan->pVtab, [&] { static_cast<Scan*>(scan)->read(column, result); });
    };
    return module;
  }();
  return sqlite3_create_module_v2(registration.connection->db(), name, &methods,
                                  new Registration<Entry>(registration),
                                  Registration<Entry>::destroy);
}

}  // namespace odx_sql
