// The arguments of a function, read with messages that say what was expected.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "input/json_object.hpp"
#include "statement.hpp"

namespace odx_sql {

// An argument that was left out is NULL.
class Arguments {
 public:
  // An object or array in JSONB is taken as its text.
  Arguments(sqlite3* db, int count, sqlite3_value** values);

  size_t size() const { return count_; }
  Cell operator[](size_t i) const;

  // `what` completes "... must be a text".
  std::optional<std::string_view> optional_text(size_t i, const char* what) const;
  std::string_view text(size_t i, const char* what) const;
  std::string_view model_name(size_t i) const { return text(i, "the model's name"); }
  JsonObject options(size_t i) const;
  int64_t rowid(size_t i) const;

 private:
  size_t count_;
  sqlite3_value** values_;
  std::map<size_t, std::string> json_;  // of the arguments that are JSONB
};

// 7 for 7, 7.0 and '7'.
std::optional<int64_t> integer_of(sqlite3_value* value);
// The one integer that a value may equal in SQL, as '7e1' equals 70. SQLite has the last word.
std::optional<int64_t> only_equal_integer(sqlite3_value* value);

// The rowids of the option `rows`, each once.
std::vector<int64_t> chosen_rowids(const JsonObject& options);

}  // namespace odx_sql
