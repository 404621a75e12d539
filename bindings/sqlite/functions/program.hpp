// The bytecode of a running statement. SQLite tells a function nothing of the statement that calls
// it, but EXPLAIN does. That is no stable interface, so whatever is not understood here counts as
// unknown, which leads to a refusal, and the tests run on old and new releases.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/source.hpp"

namespace odx_sql {

struct Instruction {
  std::string opcode;
  int p1 = 0;
  int p2 = 0;
  int p3 = 0;
  std::string p4;
  int p5 = 0;

  bool is_one_of(std::initializer_list<std::string_view> opcodes) const {
    return std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end();
  }
  bool opens_table() const { return is_one_of({"OpenRead", "OpenWrite", "ReopenIdx"}); }
  // "odx_explain(2)" for a function that is registered with two parameters; -1 stands for any.
  bool calls(std::string_view signature) const {
    return is_one_of({"Function", "PureFunc"}) && p4 == signature;
  }
};

// A statement's own instructions, or those of one of its triggers, by address.
using Routine = std::vector<Instruction>;
// The statement's routine, then those of its triggers.
using Program = std::vector<Routine>;

// Nothing if the text does not compile, or is a PRAGMA, which would take effect in compiling.
std::optional<Program> explain(sqlite3* db, std::string_view sql);
bool calls(const Program& program, std::string_view signature);

// Those that have begun and not ended. The one that called the extension is among them.
std::vector<sqlite3_stmt*> running_statements(sqlite3* db);
// By the number that instructions use.
std::string schema_name(sqlite3* db, int number);
// The table whose rows or index an instruction opens.
std::optional<SourceName> opened_table(sqlite3* db, const Instruction& open);

}  // namespace odx_sql
