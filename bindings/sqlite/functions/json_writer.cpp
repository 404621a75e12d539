#include "functions/json_writer.hpp"

#include <algorithm>
#include <cmath>

#include "input/json_object.hpp"

namespace odx_sql {

void JsonWriter::separate() {
  if (text_.empty()) return;
  const char last = text_.back();
  if (last != '{' && last != '[' && last != ':') text_ += ',';
}

void JsonWriter::string(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
  };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    text_ += '"';
    text_ += text;
    text_ += '"';
  } else {
    text_ += json_string(text);
  }
}

void JsonWriter::open(char bracket) {
  separate();
  text_ += bracket;
}

void JsonWriter::key(std::string_view name) {
  separate();
  string(name);
  text_ += ':';
}

void JsonWriter::member(std::string_view name, const Cell& cell) {
  key(name);
  if (cell.is_null()) {
    text_ += "null";
  } else if (cell.kind == Cell::Kind::boolean) {
    text_ += cell.integer != 0 ? "true" : "false";
  } else if (cell.kind == Cell::Kind::text) {
    string(cell.bytes);
  } else if (std::isinf(cell.real)) {
    text_ += cell.real > 0 ? "9e999" : "-9e999";  // as SQLite writes infinity
  } else {
    const size_t begin = text_.size();
    cell.append_to(text_);
    // Keeps a real a real for json_extract, where 47 / 10 would be 4.
    const bool is_whole = cell.kind == Cell::Kind::real && cell.real == std::trunc(cell.real);
    if (is_whole && text_.find('e', begin) == std::string::npos) text_ += ".0";
  }
}

void JsonWriter::members(const std::vector<ResultColumn>& columns, size_t row) {
  for (const ResultColumn& column : columns) member(column.name(), column[row]);
}

std::vector<ResultColumn> columns_except(const odx_table* table,
                                         const std::vector<std::string_view>& names) {
  std::vector<ResultColumn> columns;
  columns.reserve(odx_table_column_count(table));
  for (size_t column = 0; column < odx_table_column_count(table); ++column) {
    const std::string_view name = odx_table_name(table, column);
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      columns.emplace_back(table, column);
    }
  }
  return columns;
}

}  // namespace odx_sql
