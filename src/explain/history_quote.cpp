#include "explain/history_quote.hpp"

#include <array>

#include "base/error.hpp"
#include "explain/explanations.hpp"

namespace odx {
namespace {

// "two weeks", in the largest unit of which there are nearly two, or just one. It begins with a
// word, since it follows a number.
std::string duration_text(double days) {
  struct Unit {
    const char* name;
    double days;
  };
  constexpr std::array<Unit, 6> units = {{{"year", 365.25},
                                          {"month", 30.44},
                                          {"week", 7},
                                          {"day", 1},
                                          {"hour", 1.0 / 24},
                                          {"minute", 1.0 / 1440}}};
  const Unit& unit = *std::find_if(units.begin(), units.end() - 1, [&](const Unit& one) {
    return days >= 1.75 * one.days || std::abs(days / one.days - 1) < 0.1;
  });
  constexpr std::array small = {"one", "two",   "three", "four", "five",
                                "six", "seven", "eight", "nine"};
  const double count = std::max(1.0, std::round(days / unit.days));
  return concat(count < 10 ? small[static_cast<size_t>(count) - 1] : "about " + exact_text(count),
                " ", unit.name, count > 1 ? "s" : "");
}

std::string result_text(const Schema& schema, const Line& line) {
  const bool is_known =
      line.word >= 0 && static_cast<size_t>(line.word) < schema.long_form->words.size();
  return line.word < 0 ? rounded_text(line.value, 7)
         : is_known    ? schema.long_form->words[line.word].name
                       : "another word";
}

// " three days before", or " at day 15"; empty where a time is missing.
std::string when_text(const Schema& schema, const Line& line, const Line& other) {
  const double gap = other.time - line.time;
  if (is_missing(gap)) return "";
  if (!schema.time_is_date) return concat(" at ", *schema.time, " ", rounded_text(other.time, 7));
  return concat(" ", duration_text(std::abs(gap)), gap < 0 ? " before" : " after");
}

std::string quote(const Schema& schema, const Line& line, const Line* before, const Line* after,
                  const std::function<std::string(const Line&)>& text) {
  if (before == nullptr && after == nullptr) return "";
  const auto told = [&](const Line& other) { return text(other) + when_text(schema, line, other); };
  const char* start = is_missing(line.time) ? "this patient also had " : "this patient had ";
  if (before == nullptr || after == nullptr)
    return start + told(before != nullptr ? *before : *after);
  const bool are_same = text(*before) == text(*after);
  if (are_same && is_missing(line.time)) return start + text(*before);
  if (schema.time_is_date && !is_missing(after->time - before->time) && !is_missing(line.time)) {
    const std::string gap = duration_text(line.time - before->time);
    if (gap == duration_text(after->time - line.time)) {
      return concat(start, text(*before), are_same ? "" : " and " + text(*after), " ", gap,
                    " either side");
    }
  }
  return concat(start, told(*before), " and ", told(*after));
}

}  // namespace

std::string history_quote(const Schema& schema, const Line& line, const Line* before,
                          const Line* after) {
  return quote(schema, line, before, after,
               [&](const Line& other) { return result_text(schema, other); });
}

std::string history_quote(const Schema& schema, const Rows& rows, double time,
                          const CategoryChange& change) {
  const auto known = [](const Line& line) { return is_missing(line.value) ? nullptr : &line; };
  return quote(
      schema, {time}, known(change.beside[0]), known(change.beside[1]),
      [&](const Line& other) { return value_text(schema, rows, change.feature, other.value); });
}

std::string copy_quote(const Schema& schema, const Line& line, const Line& source) {
  return "as it was" + when_text(schema, line, source);
}

}  // namespace odx
