#include "input/json_object.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace odx_sql {
namespace {

// Above the core's own limits, whose messages should be the ones that people see.
constexpr size_t deepest_json = 32;
constexpr size_t longest_json = size_t{64} << 20U;
constexpr size_t most_members = 1000;

constexpr std::string_view blanks = " \t\n\r";

// The elements of a valid array, or the keys and values of a valid object in turn.
std::vector<std::string_view> split(std::string_view json) {
  std::vector<std::string_view> pieces;
  for (size_t at = 0, begin = 1, depth = 0; at < json.size(); ++at) {
    const char mark = json[at];
    if (mark == '"') {
      for (++at; json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
    } else if (mark == '{' || mark == '[') {
      if (++depth > deepest_json) throw Error("the options are nested too deeply", SQLITE_TOOBIG);
    } else if (mark == '}' || mark == ']' ? --depth == 0
                                          : depth == 1 && (mark == ',' || mark == ':')) {
      const size_t first = json.find_first_not_of(blanks, std::exchange(begin, at + 1));
      if (first < at)
        pieces.push_back(json.substr(first, json.find_last_not_of(blanks, at - 1) + 1 - first));
      if (depth == 0) break;
    }
  }
  return pieces;
}

std::vector<std::string_view> elements(std::string_view json) {
  if (json == "null") return {};
  return json.front() == '[' ? split(json) : std::vector{json};
}

// Null for an array or an object.
nlohmann::json scalar(std::string_view json) {
  return json.front() == '{' || json.front() == '[' ? nullptr : nlohmann::json::parse(json);
}

[[noreturn]] void refuse_member(std::string_view key, const char* wanted) {
  throw Error(std::string(key) + " must be " + wanted);
}

}  // namespace

JsonObject::JsonObject(std::string_view text) {
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return;
  if (text.size() > longest_json) throw Error("the options are too long", SQLITE_TOOBIG);
  if (text[first] != '{' || !nlohmann::json::accept(text)) {
    throw Error(R"(the options must be a JSON object, such as '{"k": 5}' or json_object('k', 5),)"
                " not " +
                mention(text));
  }
  const std::vector<std::string_view> pieces = split(text.substr(first));
  if (pieces.size() > 2 * most_members)
    throw Error("the options have too many keys", SQLITE_TOOBIG);
  for (size_t i = 0; i < pieces.size(); i += 2) {
    std::string key = scalar(pieces[i]).get<std::string>();
    for (const auto& member : members) {
      if (member.first == key) throw Error("the options have the key " + mention(key) + " twice");
    }
    members.emplace_back(std::move(key), pieces[i + 1]);
  }
}

std::string_view JsonObject::json(std::string_view key) const {
  for (const auto& [name, value] : members) {
    if (name == key) return value;
  }
  return "null";
}

// SQL has no booleans: json_object('replace', true) gives 1.
bool JsonObject::flag(std::string_view key) const {
  const std::string_view value = json(key);
  if (value == "true" || value == "1") return true;
  if (value == "null" || value == "false" || value == "0") return false;
  refuse_member(key, "true or false");
}

std::optional<int64_t> JsonObject::integer(std::string_view key) const {
  const std::vector<int64_t> all = integers(key);
  return all.empty() ? std::nullopt : std::optional(all[0]);
}

std::optional<std::string> JsonObject::text(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  if (json(key).front() != '"') refuse_member(key, "a text");
  return texts(key)[0];
}

std::vector<int64_t> JsonObject::integers(std::string_view key) const {
  std::vector<int64_t> integers;
  for (const std::string_view element : elements(json(key))) {
    const nlohmann::json value = scalar(element);
    const bool fits =
        value.is_number_unsigned() ? value.get<int64_t>() >= 0 : value.is_number_integer();
    const auto whole =
        fits ? value.get<int64_t>()
             : Cell::of_real(value.is_number() ? value.get<double>() : NAN).whole_number();
    if (!whole) refuse_member(key, "a whole number, or a list of them");
    integers.push_back(*whole);
  }
  return integers;
}

std::vector<std::string> JsonObject::texts(std::string_view key) const {
  std::vector<std::string> texts;
  for (const std::string_view element : elements(json(key))) {
    if (element.front() != '"') refuse_member(key, "a text");
    texts.push_back(scalar(element).get<std::string>());
  }
  return texts;
}

JsonObject& JsonObject::set(std::string_view key, std::string_view json) {
  remove(key).members.emplace_back(key, json);
  return *this;
}

JsonObject& JsonObject::remove(std::string_view key) {
  const auto is_it = [&](const auto& member) { return member.first == key; };
  members.erase(std::remove_if(members.begin(), members.end(), is_it), members.end());
  return *this;
}

std::string JsonObject::dump() const {
  std::string text = "{";
  for (const auto& [key, value] : members) add_member(text, key, value);
  return text + '}';
}

}  // namespace odx_sql
