// Keeps a database from changing models by itself. SQLITE_DIRECTONLY stops views and triggers, but
// not a CHECK on older releases, nor a definition that was read before the extension was loaded.
#pragma once

#include "statement.hpp"

namespace odx_sql {

// Throws if a table's or index's definition may have made this call of the function.
void require_direct_call(sqlite3* db, const std::string& function);

}  // namespace odx_sql
