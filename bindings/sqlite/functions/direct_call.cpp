#include "functions/direct_call.hpp"

#include "functions/program.hpp"

namespace odx_sql {
namespace {

// An insert runs every CHECK, generated column and index of a table.
std::vector<SourceName> tables_that_call(sqlite3* db, const std::string& function) {
  std::vector<SourceName> tables;
  for (const std::string& schema : schema_names(db)) {
    Statement mentions(db, "SELECT DISTINCT tbl_name FROM " + identifier(schema) +
                               ".sqlite_master WHERE type IN ('table', 'index')"
                               " AND instr(lower(sql), ?1)");
    mentions.bind(1, Cell::of_text(function));
    while (mentions.step()) {
      const SourceName table{schema, std::string(mentions[0].bytes)};
      const auto insert = explain(db, "INSERT INTO " + table.sql() + " DEFAULT VALUES");
      if (!insert || calls(*insert, function + "(-1)")) tables.push_back(table);
    }
  }
  return tables;
}

bool opens(sqlite3* db, const Program& program, const SourceName& table) {
  for (const Routine& routine : program) {
    for (const Instruction& at : routine) {
      if (at.opens_table() && opened_table(db, at).value_or(SourceName()).is(table)) return true;
    }
  }
  return false;
}

}  // namespace

void require_direct_call(sqlite3* db, const std::string& function) {
  for (const SourceName& table : tables_that_call(db, function)) {
    for (sqlite3_stmt* statement : running_statements(db)) {
      const auto program = explain(db, sqlite3_sql(statement));
      if (program && !(calls(*program, function + "(-1)") && opens(db, *program, table))) continue;
      throw Error("unsafe use of " + function + "() in the definition of " +
                  mention(table.shown()) + "; call it from a statement of your own");
    }
  }
}

}  // namespace odx_sql
