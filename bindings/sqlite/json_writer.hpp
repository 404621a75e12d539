// Writes JSON, with no tree in between: this runs once for each row of a query. SQLite's own
// functions would not do, as older releases keep only 15 digits.
#pragma once

#include "input/cells.hpp"

namespace odx_sql {

// Bytes that are not UTF-8 become U+FFFD.
std::string json_of(std::string_view text);
inline std::string json_of(int64_t integer) { return std::to_string(integer); }

template <class Element>
std::string json_of(const std::vector<Element>& list) {
  std::string json = "[";
  for (const Element& element : list) json += (json.size() > 1 ? "," : "") + json_of(element);
  return json + ']';
}

// These add to the text of an object that is not yet closed.
void add_member(std::string& object, std::string_view key, std::string_view json);
void add_line(std::string& object, const odx_table* result, size_t line,
              const std::vector<std::string_view>& left_out);

}  // namespace odx_sql
