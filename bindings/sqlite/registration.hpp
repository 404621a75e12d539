// What the functions and virtual tables share in making themselves known to SQLite.
#pragma once

#include "connection.hpp"

namespace odx_sql {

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
