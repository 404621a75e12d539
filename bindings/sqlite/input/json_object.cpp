#include "input/json_object.hpp"

#include <nlohmann/json.hpp>

namespace odx_sql {
namespace {

// Above the core's own limits, whose messages should be the ones that people see.
constexpr size_t longest_json = size_t{64} << 20U;
constexpr size_t most_members = 1000;

[[noreturn]] void refuse_member(std::string_view key, const char* wanted) {
  throw Error(std::string(key) + " must be " + wanted);
}

}  // namespace

JsonObject::JsonObject(sqlite3* db, std::string_view text) : db_(db) {
  const size_t first = text.find_first_not_of(" \t\n\r");
  if (first == std::string_view::npos) return;
  if (text.size() > longest_json) throw Error("the options are too long", SQLITE_TOOBIG);
  // What SQLite accepts depends on its release.
  if (text[first] != '{' || !nlohmann::json::accept(text)) {
    throw Error(R"(the options must be a JSON object, such as '{"k": 5}' or json_object('k', 5),)"
                " not " +
                mention(text));
  }
  if (!Statement(db, "SELECT 1 WHERE json_valid(?1)").bind(1, Cell::of_text(text)).step())
    throw Error("the options are nested too deeply", SQLITE_TOOBIG);
  Statement each(db, "SELECT key, ifnull(?1 -> fullkey, json_quote(value)) FROM json_each(?1)");
  for (each.bind(1, Cell::of_text(text)); each.step();) {
    if (members.size() == most_members)
      throw Error("the options have too many keys", SQLITE_TOOBIG);
    for (const auto& [key, value] : members) {
      if (key == each[0].bytes) throw Error("the options have the key " + mention(key) + " twice");
    }
    members.emplace_back(each[0].bytes, each[1].bytes);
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

// An element that is no number or text comes as NULL.
Statement JsonObject::elements(std::string_view key) const {
  Statement each(db_,
                 "SELECT iif(type IN ('true', 'false') OR typeof(key) = 'text', NULL, atom)"
                 " FROM json_each(nullif(?1, 'null'))");
  each.bind(1, Cell::of_text(json(key)));
  return each;
}

std::vector<int64_t> JsonObject::integers(std::string_view key) const {
  std::vector<int64_t> integers;
  for (Statement each = elements(key); each.step();) {
    const std::optional<int64_t> integer = each[0].whole_number();
    if (!integer) refuse_member(key, "a whole number, or a list of them");
    integers.push_back(*integer);
  }
  return integers;
}

std::vector<std::string> JsonObject::texts(std::string_view key) const {
  std::vector<std::string> texts;
  for (Statement each = elements(key); each.step();) each[0].append_to(texts.emplace_back());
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
