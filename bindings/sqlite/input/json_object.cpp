#include "input/json_object.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "error.hpp"

namespace odx_sql {
namespace {

using Json = nlohmann::json;

// Above the core's own limits, whose messages should be the ones that people see.
constexpr size_t deepest_json = 32;
constexpr size_t longest_json = size_t{64} << 20U;
constexpr size_t most_members = 1000;

using Members = std::vector<std::pair<std::string, std::string>>;

// Splits an object or an array into its members, each as JSON. It builds no tree, because freeing
// one of nlohmann's allocates, which would end the host's process if memory ran out.
class Splitter final : public nlohmann::json_sax<Json> {
 public:
  explicit Splitter(std::string_view subject) : subject_(subject) {}
  Members finish() { return std::move(members_); }

  bool null() override { return write("null"); }
  bool boolean(bool value) override { return write(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return write(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return write(std::to_string(value)); }
  // The token has the locale's decimal mark.
  bool number_float(double value, const std::string& /*token*/) override {
    return write(Json(value).dump());
  }
  bool string(std::string& value) override { return write(json_string(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open("{"); }
  bool start_array(size_t /*size*/) override { return open("["); }
  bool end_object() override { return close('}'); }
  bool end_array() override { return close(']'); }
  bool key(std::string& name) override {
    if (!keys_.back().insert(name).second) refuse(" have the key " + mention(name) + " twice");
    if (keys_.size() > 1) return write(json_string(name) + ":");
    if (members_.size() == most_members) refuse(" have too many keys", SQLITE_TOOBIG);
    members_.emplace_back(name, "");
    return true;
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  [[noreturn]] void refuse(const std::string& what, int code = SQLITE_ERROR) const {
    throw Error(std::string(subject_) + what, code);
  }
  bool write(std::string_view token) {
    if (keys_.size() <= 1 && (keys_.empty() || keys_[0].empty())) members_.emplace_back();
    std::string& json = members_.back().second;
    if (!json.empty() && json.back() != '{' && json.back() != '[' && json.back() != ':')
      json += ',';
    json += token;
    return true;
  }
  bool open(std::string_view bracket) {
    if (keys_.size() == deepest_json) refuse(" are nested too deeply", SQLITE_TOOBIG);
    if (!keys_.empty()) write(bracket);
    keys_.emplace_back();
    return true;
  }
  bool close(char bracket) {
    keys_.pop_back();
    if (!keys_.empty()) members_.back().second += bracket;
    return true;
  }

  std::string_view subject_;
  std::vector<std::set<std::string>> keys_;  // of each object or array that is open
  Members members_;
};

bool is_nested(std::string_view json) { return json.front() == '{' || json.front() == '['; }

// Null for an array or an object.
Json scalar(std::string_view json) { return is_nested(json) ? Json() : Json::parse(json); }

Members elements(std::string_view json) {
  if (json == "null") return {};
  if (json.front() != '[') return {{"", std::string(json)}};
  Splitter splitter("");
  Json::sax_parse(json, &splitter);
  return splitter.finish();
}

[[noreturn]] void refuse_member(std::string_view key, const char* wanted) {
  throw Error(std::string(key) + " must be " + wanted);
}

int64_t as_integer(std::string_view json, std::string_view key) {
  const Json value = scalar(json);
  if (value.is_number_float()) {
    const auto real = value.get<double>();
    if (std::abs(real) < 9e15 && real == std::trunc(real)) return static_cast<int64_t>(real);
  } else if (value.is_number_unsigned() ? value.get<int64_t>() >= 0 : value.is_number()) {
    return value.get<int64_t>();
  }
  refuse_member(key, "a whole number, or a list of them");
}

template <class Element, class Write>
std::string joined_as_array(const std::vector<Element>& list, const Write& write) {
  std::string json = "[";
  for (const Element& element : list)
    json.append(json.size() > 1 ? "," : "").append(write(element));
  return json + ']';
}

}  // namespace

JsonObject JsonObject::parse(std::string_view text, std::string_view subject) {
  JsonObject object;
  const size_t first = text.find_first_not_of(" \t\n\r");
  if (first == std::string_view::npos) return object;
  if (text.size() > longest_json)
    throw Error(std::string(subject) + " are too long", SQLITE_TOOBIG);
  Splitter splitter(subject);
  if (text[first] != '{' || !Json::sax_parse(text, &splitter)) {
    throw Error(std::string(subject) +
                R"( must be a JSON object, such as '{"k": 5}' or json_object('k', 5), not )" +
                mention(text));
  }
  object.members_ = splitter.finish();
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
  return as_integer(json(key), key);
}

std::optional<std::string> JsonObject::text(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  const Json value = scalar(json(key));
  if (!value.is_string()) refuse_member(key, "a text");
  return value.get<std::string>();
}

std::vector<int64_t> JsonObject::integers(std::string_view key) const {
  std::vector<int64_t> integers;
  for (const auto& element : elements(json(key)))
    integers.push_back(as_integer(element.second, key));
  return integers;
}

std::vector<std::string> JsonObject::texts(std::string_view key) const {
  std::vector<std::string> texts;
  for (const auto& element : elements(json(key))) {
    const Json value = scalar(element.second);
    texts.push_back(value.is_string() ? value.get<std::string>() : element.second);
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

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_array(const std::vector<std::string>& texts) {
  return joined_as_array(texts, json_string);
}

std::string json_array(const std::vector<int64_t>& integers) {
  return joined_as_array(integers, [](int64_t integer) { return std::to_string(integer); });
}

}  // namespace odx_sql
