#include "base/options.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"

namespace odx {

using Json = nlohmann::json;

namespace {

// Builds the document as the library does, but refuses deep nesting, and a key given twice, of
// which the library would keep the last. Its own parser would also hold a half-built value outside
// a Document.
class StrictJsonBuilder : public nlohmann::json_sax<Json> {
 public:
  explicit StrictJsonBuilder(Json& root) : next_(&root) {}

  bool null() override { return place(nullptr) != nullptr; }
  bool boolean(bool value) override { return place(value) != nullptr; }
  bool number_integer(int64_t value) override { return place(value) != nullptr; }
  bool number_unsigned(uint64_t value) override { return place(value) != nullptr; }
  bool number_float(double value, const std::string& /*text*/) override {
    return place(value) != nullptr;
  }
  bool string(std::string& value) override { return place(std::move(value)) != nullptr; }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Json::object()); }
  bool start_array(size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(std::string& name) override {
    if (open_.back()->contains(name)) {
      fail(Fault::option, "the options give ", in_quotes(name), " twice; keep one");
    }
    next_ = &(*open_.back())[name];
    return true;
  }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    fail(Fault::option, "the options are not valid JSON near character ", position,
         R"(; write them as in {"id": "patient", "k": 10})");
  }

 private:
  Json* place(Json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return next_;
  }
  bool open(Json container) {
    if (open_.size() >= limits::option_depth) {
      fail(Fault::limit, "the options are nested deeper than the limit of ", limits::option_depth);
    }
    open_.push_back(place(std::move(container)));
    return true;
  }

  Json* next_;
  std::vector<Json*> open_;
};

void parse_into(Json& value, std::string_view json) {
  StrictJsonBuilder builder(value);
  Json::sax_parse(json, &builder);
}

}  // namespace

struct Options::State {
  Document<Json> given;
  Document<Json> defaults;  // of the options that have been read, or as they were stored
  Host host;
  const char* verb = nullptr;
  std::initializer_list<Option> declared;
  std::string parent;  // the option that holds these, if any
  std::vector<std::string> asked;
  std::vector<std::string> withheld;

  const Json* find(std::string_view key) const {
    if (std::count(withheld.begin(), withheld.end(), key) > 0) return nullptr;
    const auto found = given.root.find(key);
    return found == given.root.end() || found->is_null() ? nullptr : &*found;
  }

  const Option* declaration(std::string_view key) const {
    const auto* option = std::find_if(declared.begin(), declared.end(),
                                      [&](const Option& other) { return other.name == key; });
    return option == declared.end() ? nullptr : option;
  }

  const Json* read(std::string_view key) {
    if (parent.empty()) asked.emplace_back(key);
    const Json* value = find(key);
    if (verb == nullptr) return value;
    const Option* option = declaration(key);
    if (option == nullptr) throw std::logic_error(concat(verb, " does not declare ", key));
    if (value != nullptr || option->fallback == nullptr) return value;
    Json& fallback = defaults.root[option->name];
    if (fallback.is_null()) parse_into(fallback, option->fallback);
    return &fallback;
  }

  [[noreturn]] void refuse(std::string_view key, const Json& value, std::string_view wanted) const {
    constexpr size_t longest_shown = 60;
    std::string shown = host.value(value.dump(-1, ' ', true));
    if (shown.size() > longest_shown) shown = shown.substr(0, longest_shown) + "...";
    const std::string place = parent.empty() ? "" : concat(in_quotes(parent), " for ");
    fail(Fault::option, "the option ", place, in_quotes(key), " must be ", wanted, ", not ", shown);
  }

  // `convert` gives nothing for a value that it does not accept.
  template <class Convert>
  auto list(std::string_view key, std::string_view wanted, const Convert& convert) {
    std::optional<std::vector<typename decltype(convert(given.root))::value_type>> converted;
    const Json* value = read(key);
    if (value == nullptr) return converted;
    if (value->is_object()) refuse(key, *value, wanted);
    converted.emplace();
    for (const Json& element : *value) {  // A scalar iterates as itself.
      auto one = convert(element);
      if (!one) refuse(key, element, wanted);
      converted->push_back(std::move(*one));
    }
    return converted;
  }

  template <class Convert>
  auto one(std::string_view key, std::string_view wanted, const Convert& convert) {
    const auto converted = list(key, wanted, convert);
    if (converted && converted->size() != 1) refuse(key, *read(key), wanted);
    return converted ? decltype(convert(given.root))(converted->front()) : std::nullopt;
  }
};

namespace {

std::optional<int64_t> json_integer(const Json& value) {
  if (value.is_number_integer() && !value.is_number_unsigned()) return value.get<int64_t>();
  if (!value.is_number()) return std::nullopt;
  const auto real = value.get<double>();
  if (real != std::floor(real)) return std::nullopt;
  if (std::abs(real) >= 0x1p63) return real > 0 ? INT64_MAX : INT64_MIN;
  return value.get<int64_t>();
}

std::optional<std::string> json_text(const Json& value) {
  return value.is_string() ? std::optional(value.get<std::string>()) : std::nullopt;
}

auto json_number_in(const Interval& interval) {
  return [&interval](const Json& value) -> std::optional<double> {
    if (!value.is_number()) return std::nullopt;
    const auto real = value.get<double>();
    return real >= interval.low && real <= interval.high ? std::optional(real) : std::nullopt;
  };
}

}  // namespace

std::string Host::value(const std::string& json) const {
  const char* spelt = spell == nullptr ? nullptr : spell(user, json.c_str());
  return spelt == nullptr ? json : spelt;
}

std::string Host::note(const std::string& text) const {
  // A column's name may hold the same marks, but then no JSON runs from there to the end.
  for (size_t at = text.find("= {"); at != std::string::npos; at = text.find("= {", at + 1)) {
    const std::string advice = text.substr(at + 2, text.size() - at - 3);
    if (Json::accept(advice)) return concat(text.substr(0, at + 2), value(advice), ".");
  }
  return text;
}

Options::Options(std::unique_ptr<State> state) : state_(std::move(state)) {}
Options::Options(Options&&) noexcept = default;
Options& Options::operator=(Options&&) noexcept = default;
Options::~Options() = default;

Options Options::parse(std::string_view json, const Host& host) {
  Options options(std::make_unique<State>());
  options.state_->host = host;
  if (json.empty()) return options;
  if (json.size() > limits::option_bytes) {
    fail(Fault::limit, "the options are longer than the limit of ", limits::option_bytes, " bytes");
  }
  parse_into(options.state_->given.root, json);
  if (!options.state_->given.root.is_object()) {
    fail(Fault::option, R"(the options must be a JSON object, such as {"id": "patient"})");
  }
  return options;
}

Options Options::restore(std::string_view resolved) {
  Options options(std::make_unique<State>());
  Json& given = options.state_->given.root;
  parse_into(given, resolved);
  if (!given.is_object()) fail(Fault::model, "the model is damaged: its options are no object");
  const auto stored = given.find("defaults");
  if (stored != given.end() && stored->is_object()) {
    stored->swap(options.state_->defaults.root);
    given.erase(stored);
  }
  return options;
}

void Options::declare(const char* verb, std::initializer_list<Option> declared) {
  state_->verb = state_->host.verb == nullptr ? verb : state_->host.verb;
  state_->declared = declared;
}

bool Options::flag(std::string_view key) {
  // SQLite's json_object writes TRUE as 1.
  const auto digit = [](const Json& value) {
    const int64_t whole =
        value.is_boolean() ? int64_t{value == true} : json_integer(value).value_or(-1);
    return whole == 0 || whole == 1 ? std::optional(whole) : std::nullopt;
  };
  return state_->one(key, "true or false", digit).value_or(0) == 1;
}

bool Options::is_off(std::string_view key) {
  const Json* value = state_->read(key);
  const auto is_false = [](const Json& element) {
    return element == (element.is_boolean() ? Json(false) : Json(0));
  };
  return value != nullptr && !value->is_object() && value->size() == 1 && is_false(value->front());
}

std::optional<int64_t> Options::integer(std::string_view key, int64_t low, int64_t high) {
  const std::string wanted = !has(key) ? ""
                             : high == INT64_MAX
                                 ? concat("a whole number that is ", low, " or more")
                                 : concat("a whole number from ", low, " to ", high);
  return state_->one(key, wanted, [&](const Json& value) {
    const auto whole = json_integer(value);
    return whole && *whole >= low && *whole <= high ? whole : std::nullopt;
  });
}

std::optional<size_t> Options::count(std::string_view key, size_t limit) {
  const std::optional<size_t> value = integer(key, 1, INT64_MAX);
  if (value > limit) fail(Fault::limit, key, " = ", *value, " is past the limit of ", limit);
  return value;
}

std::optional<double> Options::number(std::string_view key, const Interval& interval) {
  return state_->one(key, interval.words, json_number_in(interval));
}

std::optional<std::string> Options::text(std::string_view key) {
  return state_->one(key, "one string", json_text);
}

std::optional<size_t> Options::choice(std::string_view key,
                                      const std::vector<std::string>& choices) {
  const std::string wanted = has(key) ? "one of " + quoted_list(choices) : "";
  return state_->one(key, wanted, [&](const Json& value) -> std::optional<size_t> {
    const auto found = std::find(choices.begin(), choices.end(), json_text(value));
    return found == choices.end() ? std::nullopt : std::optional(found - choices.begin());
  });
}

std::optional<std::vector<int64_t>> Options::integers(std::string_view key) {
  return state_->list(key, "whole numbers", json_integer);
}

std::optional<std::vector<double>> Options::numbers(std::string_view key,
                                                    const Interval& interval) {
  const std::string wanted = has(key) ? concat("a list in which each is ", interval.words) : "";
  return state_->list(key, wanted, json_number_in(interval));
}

std::optional<std::vector<std::string>> Options::texts(std::string_view key) {
  return state_->list(key, "a list of strings", json_text);
}

std::optional<std::vector<std::string>> Options::labels(std::string_view key) {
  return state_->list(key, "strings or numbers", [](const Json& value) {
    if (value.is_boolean()) return std::optional<std::string>(value == true ? "TRUE" : "FALSE");
    if (value.is_number_integer()) return std::optional(value.dump());
    return value.is_number() ? exact_text(value.get<double>()) : json_text(value);
  });
}

std::pair<std::optional<std::string>, std::optional<std::string>> Options::ends(
    std::string_view key) {
  const Json* value = state_->read(key);
  if (value == nullptr) return {};
  constexpr std::string_view wanted = "two numbers or dates, the lowest and the highest";
  if (!value->is_array() || value->size() != 2) state_->refuse(key, *value, wanted);
  const auto end = [&](const Json& given) {
    if (given.is_structured() || given.is_boolean()) state_->refuse(key, given, wanted);
    return given.is_number() ? exact_text(given.get<double>()) : json_text(given);
  };
  return {end(value->front()), end(value->back())};
}

std::optional<Options> Options::object(std::string_view key) {
  const Json* value = state_->read(key);
  if (value == nullptr || (value->is_array() && value->empty())) return std::nullopt;
  if (!value->is_object()) {
    state_->refuse(key, *value, "given by name, as in " + host().value(R"({"name": "value"})"));
  }
  Options inner = parse(value->dump(), host());
  inner.state_->parent = key;
  return inner;
}

void Options::withhold(std::vector<std::string> keys) { state_->withheld = std::move(keys); }

size_t Options::usual(std::string_view name, size_t today) {
  Json& kept = state_->defaults.root[std::string(name)];
  if (kept.is_null()) kept = today;
  if (json_integer(kept) < 1) state_->refuse(name, kept, "a whole number that is 1 or more");
  return kept.get<size_t>();
}

void Options::threads(Context& context) {
  if (state_->declaration("threads") == nullptr) return;
  context.threads = count("threads", limits::threads).value_or(context.threads);
}

const char* Options::verb() const { return state_->verb; }

const Host& Options::host() const { return state_->host; }

std::vector<std::string> Options::keys() const {
  std::vector<std::string> names;
  for (auto item = state_->given.root.cbegin(); item != state_->given.root.cend(); ++item) {
    if (!item->is_null()) names.push_back(item.key());
  }
  return names;
}

bool Options::has(std::string_view key) const { return state_->find(key) != nullptr; }

void Options::finish(std::string_view detail) const {
  for (const std::string& key : keys()) {
    if (std::count(state_->asked.begin(), state_->asked.end(), key) > 0) continue;
    std::vector<std::string> valid = state_->asked;
    std::sort(valid.begin(), valid.end());
    valid.erase(std::unique(valid.begin(), valid.end()), valid.end());
    fail(Fault::option, in_quotes(key), " is not an option of ", verb(), detail,
         valid.empty() ? ", which has none" : "; the options are ",
         quoted_list(valid, valid.size()));
  }
}

std::string Options::resolved() const {
  Document<Json> all;
  // By way of text, since a copy that fails halfway is not a Document's to take apart.
  parse_into(all.root["defaults"], state_->defaults.root.dump());
  for (const std::string& key : keys()) {
    if (key != "threads") parse_into(all.root[key], state_->find(key)->dump());
  }
  return all.root.dump();
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace odx
