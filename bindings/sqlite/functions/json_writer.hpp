// Writes results as JSON, with no tree in between: this runs once for each row of a query.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/cells.hpp"

namespace odx_sql {

class JsonWriter {
 public:
  // With '{' or '['.
  void open(char bracket);
  // With '}' or ']'.
  void close(char bracket) { text_ += bracket; }
  void key(std::string_view name);
  // A real has the fewest digits that read back as the same double.
  void member(std::string_view name, const Cell& cell);
  void members(const std::vector<ResultColumn>& columns, size_t row);

  std::string finish() { return std::move(text_); }

 private:
  void separate();
  void string(std::string_view text);

  std::string text_;
};

// The columns of a result, bar those that are named.
std::vector<ResultColumn> columns_except(const odx_table* table,
                                         const std::vector<std::string_view>& names);

}  // namespace odx_sql
