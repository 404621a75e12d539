// SQLite's statements and values. Every call goes through the routines that the host hands to the
// extension, since a host such as RSQLite has its own copy of SQLite.
#pragma once

#include <sqlite3ext.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "input/cells.hpp"

SQLITE_EXTENSION_INIT3

namespace odx_sql {

// Failures throw Error, with SQLite's message and code.
class Statement {
 public:
  Statement(sqlite3* db, const std::string& sql);
  // Nothing if the statement names a table or column that is not there.
  static std::optional<Statement> attempt(sqlite3* db, const std::string& sql);

  // Parameters count from 1. Bytes are not copied, and must outlive the run.
  Statement& bind(int parameter, const Cell& cell);
  // Whether there is another row.
  bool step();
  void reset() { sqlite3_reset(handle_.get()); }
  // Valid until the next step or reset.
  Cell operator[](size_t column) const;

  bool is_running() const { return sqlite3_stmt_busy(handle_.get()) != 0; }
  // Whether it has met a change of the schema since it was prepared.
  bool is_stale() const;
  // Runs it, to learn whether the schema is still the one that it was prepared for.
  bool still_holds();

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  Statement() = default;
  int prepare(sqlite3* db, const std::string& sql);

  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

// Acts however its scope is left, as to reset a kept statement so that it holds no lock meanwhile.
template <class Action>
class OnExit {
 public:
  explicit OnExit(Action action) : action_(action) {}
  OnExit(const OnExit&) = delete;
  ~OnExit() { action_(); }

 private:
  Action action_;
};

Cell cell_of(sqlite3_value* value);
void set_result(sqlite3_context* context, const Cell& cell);
// A name as SQL writes it: "a""b".
std::string identifier(std::string_view name);
// As SQL compares names: ASCII letters match in either case.
inline bool is_same_name(std::string_view a, std::string_view b) {
  const auto small = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter;
  };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](char x, char y) { return small(x) == small(y); });
}

}  // namespace odx_sql
