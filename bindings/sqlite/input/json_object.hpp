// A JSON object whose members can be read and replaced: options, summaries and stored headers.
// It holds no tree of nlohmann's, since freeing one allocates, which would end the host's process
// if memory ran out. SQLite's json_each would add half to the time of a call for one row.
#pragma once

#include <vector>

#include "json_writer.hpp"

namespace odx_sql {

// The getters give nothing for a member that is absent or null, and throw Error for one of another
// type. One value may stand for a list of one.
class JsonObject {
 public:
  // Empty text is an empty object. Messages call the text "the options".
  explicit JsonObject(std::string_view text);
  JsonObject() = default;

  bool has(std::string_view key) const { return json(key) != "null"; }
  std::string_view json(std::string_view key) const;
  bool flag(std::string_view key) const;
  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<std::string> text(std::string_view key) const;
  std::vector<int64_t> integers(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;

  // `json` must be valid.
  JsonObject& set(std::string_view key, std::string_view json);
  JsonObject& remove(std::string_view key);
  std::string dump() const;

  std::vector<std::pair<std::string, std::string>> members;  // keys, and values as JSON
};

}  // namespace odx_sql
