#include "json_writer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace odx_sql {
namespace {

void add_text(std::string& json, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    ((json += '"') += text) += '"';
  } else {
    json += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

// A real has the fewest digits that read back as the same double.
void add_cell(std::string& json, const Cell& cell) {
  if (cell.is_null()) {
    json += "null";
  } else if (cell.kind == Cell::Kind::boolean) {
    json += cell.integer != 0 ? "true" : "false";
  } else if (cell.kind == Cell::Kind::text) {
    add_text(json, cell.bytes);
  } else if (std::isinf(cell.real)) {
    json += cell.real > 0 ? "9e999" : "-9e999";  // as SQLite writes infinity
  } else {
    cell.append_to(json);
    // Keeps a real a real for json_extract, where 47 / 10 would be 4.
    if (cell.kind == Cell::Kind::real && cell.whole_number()) json += ".0";
  }
}

}  // namespace

std::string json_of(std::string_view text) {
  std::string json;
  add_text(json, text);
  return json;
}

void add_member(std::string& object, std::string_view key, std::string_view json) {
  if (object.back() != '{') object += ',';
  add_text(object, key);
  (object += ':') += json;
}

void add_line(std::string& object, const odx_table* result, size_t line,
              const std::vector<std::string_view>& left_out) {
  for (size_t column = 0; column < odx_table_column_count(result); ++column) {
    const std::string_view name = odx_table_name(result, column);
    if (std::find(left_out.begin(), left_out.end(), name) != left_out.end()) continue;
    add_member(object, name, "");
    add_cell(object, ResultColumn(result, column)[line]);
  }
}

}  // namespace odx_sql
