// The options of one call. A verb declares their names and defaults, and each part of the core
// reads those that it knows; finish() then refuses any other key and lists those that were read. A
// JSON null counts as absent, and one value may stand for a list of one.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.hpp"

namespace odx {

// The numbers that an option accepts.
struct Interval {
  double low;
  double high;
  const char* words;  // completes "must be ..."
};
constexpr Interval open_share{1e-300, 1 - 1e-16, "a number above 0 and below 1"};
constexpr Interval closed_share{0, 1, "a number from 0 to 1"};
constexpr Interval non_negative{0, 1e100, "a number that is 0 or more"};

struct Option {
  const char* name;
  const char* fallback;  // as JSON; null if there is none, or the data decide

  constexpr Option(const char* key, const char* json = nullptr) : name(key), fallback(json) {}
};

// How the caller spells things, so that messages speak its language.
struct Host {
  const char* verb = nullptr;  // its name for the verb that it calls
  const char* (*spell)(void* user, const char* json) = nullptr;
  void* user = nullptr;

  // An option's value, given as JSON.
  std::string value(const std::string& json) const;
  // A note may end in advice of the form `option = {JSON}.` Models store it so for every host.
  std::string note(const std::string& text) const;
};

class Options {
 public:
  // Empty text means no options.
  static Options parse(std::string_view json, const Host& host = {});
  // Reads what resolved() wrote. Its defaults hold, whatever is declared today.
  static Options restore(std::string_view resolved);
  Options(Options&&) noexcept;
  Options& operator=(Options&&) noexcept;
  ~Options();

  // Both must outlive the options. Reading a key that is not declared is a bug, and throws.
  void declare(const char* verb, std::initializer_list<Option> declared);

  // Each reader gives the value that was given, or else the default.
  bool flag(std::string_view key);
  // Whether it was given as false, which turns off an option that otherwise names columns.
  bool is_off(std::string_view key);
  std::optional<int64_t> integer(std::string_view key, int64_t low, int64_t high);
  // A whole number from 1; one past `limit` is a Fault::limit.
  std::optional<size_t> count(std::string_view key, size_t limit);
  std::optional<double> number(std::string_view key, const Interval& interval);
  std::optional<std::string> text(std::string_view key);
  // The position of the value among `choices`.
  std::optional<size_t> choice(std::string_view key, const std::vector<std::string>& choices);
  std::optional<std::vector<int64_t>> integers(std::string_view key);
  std::optional<std::vector<double>> numbers(std::string_view key, const Interval& interval);
  std::optional<std::vector<std::string>> texts(std::string_view key);
  // Strings, numbers or booleans, each as the text that Column::text gives such a cell.
  std::optional<std::vector<std::string>> labels(std::string_view key);
  // The two ends of a range, as labels. A null leaves its end open.
  std::pair<std::optional<std::string>, std::optional<std::string>> ends(std::string_view key);
  // An object whose keys are the user's own, such as column names.
  std::optional<Options> object(std::string_view key);

  // From here on these count as not given: the caller has seen to them for a verb that it runs.
  void withhold(std::vector<std::string> keys);
  // A count that a method uses where the user gives none. It is resolved with the defaults.
  size_t usual(std::string_view name, size_t today);
  // Reads `threads` into the context, if it is declared.
  void threads(Context& context);

  const char* verb() const;
  const Host& host() const;
  std::vector<std::string> keys() const;
  // Whether the user gave it.
  bool has(std::string_view key) const;
  // `detail` follows "... is not an option of odx_fit".
  void finish(std::string_view detail = "") const;
  // A JSON object with sorted keys: what was given, and under "defaults" the default of each option
  // that was read. It leaves out `threads`, which changes no result.
  std::string resolved() const;

 private:
  struct State;
  explicit Options(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

// `text` as a JSON string, quotes included.
std::string json_string(std::string_view text);

}  // namespace odx
