// Follows the arguments of a call back through a statement's bytecode, to where they were read.
#pragma once

#include <set>

#include "functions/program.hpp"

namespace odx_sql {

// Everything that a value may be made of. Literals and bound parameters add nothing.
struct Provenance {
  std::vector<SourceName> tables;
  // Columns of odx's table functions, such as "row".
  std::set<std::string_view> results;
  bool has_unknown = false;
  // The value, if it is one text literal.
  std::optional<std::string> literal;
};

// The provenance of a register as it stands before the instruction at `address`.
Provenance trace(sqlite3* db, const Routine& routine, size_t address, int reg);

}  // namespace odx_sql
