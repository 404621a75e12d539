#include "json_writer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace odx_sql {

std::string json_of(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) return '"' + std::string(text) + '"';
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_of(const Cell& cell) {
  if (cell.is_null()) return "null";
  if (cell.kind == Cell::Kind::boolean) return cell.integer != 0 ? "true" : "false";
  if (cell.kind == Cell::Kind::text) return json_of(cell.bytes);
  if (std::isinf(cell.real)) return cell.real > 0 ? "9e999" : "-9e999";  // as SQLite writes it
  std::string number;
  cell.append_to(number);
  // Keeps a real a real for json_extract, where 47 / 10 would be 4.
  if (cell.kind == Cell::Kind::real && number.find_first_of(".e") == std::string::npos)
    number += ".0";
  return number;
}

void add_member(std::string& object, std::string_view key, std::string_view json) {
  if (object.back() != '{') object += ',';
  object.append(json_of(key)).append(":").append(json);
}

void add_line(std::string& object, const odx_table* result, size_t line,
              const std::vector<std::string_view>& left_out) {
  for (size_t column = 0; column < odx_table_column_count(result); ++column) {
    const std::string_view name = odx_table_name(result, column);
    if (std::find(left_out.begin(), left_out.end(), name) != left_out.end()) continue;
    add_member(object, name, json_of(ResultColumn(result, column)[line]));
  }
}

}  // namespace odx_sql
