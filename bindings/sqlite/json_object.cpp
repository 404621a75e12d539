#include "json_object.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "error.hpp"

namespace odx_sql {
namespace {

using Json = nlohmann::json;

// Above the core's own limits, whose messages should be the ones that people see.
constexpr int deepest_json = 32;
constexpr size_t longest_json = size_t{64} << 20U;
constexpr size_t most_members = 1000;

std::string dumped(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

[[noreturn]] void refuse_member(std::string_view key, const char* wanted) {
  throw Error(std::string(key) + " must be " + wanted);
}

Json as_list(std::string_view json) {
  Json value = Json::parse(json);
  if (value.is_array()) return value;
  Json list = Json::array();
  if (!value.is_null()) list.push_back(std::move(value));
  return list;
}

int64_t as_integer(const Json& value, std::string_view key) {
  if (value.is_number_float()) {
    const auto real = value.get<double>();
    if (std::abs(real) < 9e15 && real == std::trunc(real)) return static_cast<int64_t>(real);
  } else if (value.is_number_unsigned() ? value.get<int64_t>() >= 0 : value.is_number()) {
    return value.get<int64_t>();
  }
  refuse_member(key, "a whole number, or a list of them");
}

}  // namespace

JsonObject JsonObject::parse(std::string_view text, std::string_view subject) {
  JsonObject object;
  if (text.find_first_not_of(" \t\n\r") == std::string_view::npos) return object;
  const auto failure = [&](const std::string& what, int code = SQLITE_ERROR) {
    return Error(std::string(subject) + what, code);
  };
  if (text.size() > longest_json) throw failure(" are too long", SQLITE_TOOBIG);

  std::vector<std::set<std::string>> seen;  // the keys of each object that is open
  std::vector<std::string> order;
  const auto watch = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > deepest_json) throw failure(" are nested too deeply", SQLITE_TOOBIG);
    if (event == Json::parse_event_t::object_start) {
      if (depth > 1 && order.empty()) throw failure(" must be a JSON object");
      seen.emplace_back();
    }
    if (event == Json::parse_event_t::object_end) seen.pop_back();
    if (event != Json::parse_event_t::key) return true;
    const auto& key = parsed.get_ref<const std::string&>();
    if (!seen.back().insert(key).second) throw failure(" have the key " + mention(key) + " twice");
    if (depth == 1) order.push_back(key);
    if (order.size() > most_members) throw failure(" have too many keys", SQLITE_TOOBIG);
    return true;
  };
  const Json root = Json::parse(text, watch, false);
  if (!root.is_object()) {
    throw failure(R"( must be a JSON object, such as '{"k": 5}' or json_object('k', 5), not )" +
                  mention(text));
  }
  for (const std::string& key : order) object.members_.emplace_back(key, dumped(root[key]));
  return object;
}

std::string_view JsonObject::json(std::string_view key) const {
  for (const auto& [name, value] : members_) {
    if (name == key) return value;
  }
  return "null";
}

// SQL has no booleans: json_object('replace', true) gives 1.
std::optional<bool> JsonObject::flag(std::string_view key) const {
  const std::string_view value = json(key);
  if (value == "null") return std::nullopt;
  if (value == "true" || value == "1") return true;
  if (value == "false" || value == "0") return false;
  refuse_member(key, "true or false");
}

std::optional<int64_t> JsonObject::integer(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return as_integer(Json::parse(json(key)), key);
}

std::optional<std::string> JsonObject::text(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  const Json value = Json::parse(json(key));
  if (!value.is_string()) refuse_member(key, "a text");
  return value.get<std::string>();
}

std::vector<int64_t> JsonObject::integers(std::string_view key) const {
  std::vector<int64_t> integers;
  for (const Json& value : as_list(json(key))) integers.push_back(as_integer(value, key));
  return integers;
}

std::vector<std::string> JsonObject::texts(std::string_view key) const {
  std::vector<std::string> texts;
  for (const Json& value : as_list(json(key))) {
    texts.push_back(value.is_string() ? value.get<std::string>() : dumped(value));
  }
  return texts;
}

std::vector<std::string> JsonObject::keys() const {
  std::vector<std::string> keys;
  keys.reserve(members_.size());
  for (const auto& member : members_) keys.push_back(member.first);
  return keys;
}

JsonObject& JsonObject::set(std::string_view key, std::string json) {
  remove(key);
  members_.emplace_back(key, std::move(json));
  return *this;
}

JsonObject& JsonObject::remove(std::string_view key) {
  const auto is_it = [&](const auto& member) { return member.first == key; };
  members_.erase(std::remove_if(members_.begin(), members_.end(), is_it), members_.end());
  return *this;
}

std::string JsonObject::dump() const {
  std::string text = "{";
  for (const auto& [key, value] : members_) {
    if (text.size() > 1) text += ',';
    text.append(json_string(key)).append(":").append(value);
  }
  return text + '}';
}

std::string json_string(std::string_view text) { return dumped(Json(text)); }
std::string json_array(const std::vector<std::string>& texts) { return dumped(Json(texts)); }
std::string json_array(const std::vector<int64_t>& integers) { return dumped(Json(integers)); }

}  // namespace odx_sql
