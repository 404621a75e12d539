#include "functions/program.hpp"

namespace odx_sql {

std::optional<Program> explain(sqlite3* db, std::string_view sql) {
  // A statement's text includes any empty statements before it.
  sql.remove_prefix(std::min(sql.size(), sql.find_first_not_of("; \t\n\r")));
  if (is_same_name(sql.substr(0, 6), "PRAGMA")) return std::nullopt;
  auto listing = Statement::attempt(db, "EXPLAIN " + std::string(sql));
  if (!listing) return std::nullopt;
  const auto number = [&](size_t column) { return static_cast<int>((*listing)[column].integer); };
  const auto text = [&](size_t column) { return std::string((*listing)[column].bytes); };
  Program program;
  while (listing->step()) {
    if (program.empty() || number(0) == 0) program.emplace_back();
    program.back().push_back({text(1), number(2), number(3), number(4), text(5), number(6)});
  }
  return program;
}

bool calls(const Program& program, std::string_view signature) {
  for (const Routine& routine : program) {
    for (const Instruction& instruction : routine) {
      if (instruction.calls(signature)) return true;
    }
  }
  return false;
}

std::vector<sqlite3_stmt*> running_statements(sqlite3* db) {
  std::vector<sqlite3_stmt*> running;
  for (sqlite3_stmt* at = sqlite3_next_stmt(db, nullptr); at != nullptr;
       at = sqlite3_next_stmt(db, at)) {
    const bool is_running = sqlite3_stmt_busy(at) != 0 && sqlite3_stmt_isexplain(at) == 0;
    if (is_running && sqlite3_sql(at) != nullptr) running.push_back(at);
  }
  return running;
}

std::string schema_name(sqlite3* db, int number) {
  const char* name = sqlite3_db_name(db, number);
  return name == nullptr ? "" : name;
}

std::optional<SourceName> opened_table(sqlite3* db, const Instruction& open) {
  const std::string schema = schema_name(db, open.p3);
  Statement entry(
      db, "SELECT tbl_name FROM " + identifier(schema) + ".sqlite_master WHERE rootpage = ?1");
  if (!entry.bind(1, Cell::of_integer(open.p2)).step()) return std::nullopt;
  return SourceName{schema, std::string(entry[0].bytes)};
}

}  // namespace odx_sql
