// A JSON object whose members can be read and replaced: options, summaries and stored headers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace odx_sql {

// The getters give nothing for a member that is absent or null, and throw Error for one of another
// type. One value may stand for a list of one.
class JsonObject {
 public:
  JsonObject() = default;
  // Empty text is an empty object. `subject` names the text in messages, as in "the options".
  static JsonObject parse(std::string_view text, std::string_view subject);

  bool has(std::string_view key) const { return json(key) != "null"; }
  std::string_view json(std::string_view key) const;
  std::optional<bool> flag(std::string_view key) const;
  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<std::string> text(std::string_view key) const;
  std::vector<int64_t> integers(std::string_view key) const;
  // Each element that is not a string is given as its JSON.
  std::vector<std::string> texts(std::string_view key) const;
  std::vector<std::string> keys() const;

  // `json` must be valid.
  JsonObject& set(std::string_view key, std::string json);
  JsonObject& remove(std::string_view key);
  std::string dump() const;

 private:
  std::vector<std::pair<std::string, std::string>> members_;  // keys, and values as JSON
};

// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);
std::string json_array(const std::vector<std::string>& texts);
std::string json_array(const std::vector<int64_t>& integers);

}  // namespace odx_sql
