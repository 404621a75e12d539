#include "table/partial_dates.hpp"

#include <array>
#include <cmath>

#include "table/text.hpp"

namespace odx {
namespace {

// Narrower than for a whole date, since many a number looks like a year.
bool is_likely_year(int year) { return year >= 1900 && year <= 2100; }

bool drop_unknown_mark(std::string_view& text) {
  for (const std::string_view mark : {"unknown", "unkn", "unk", "un", "uk", "nk", "uuu", "uu",
                                      "xxx", "xx", "???", "??", "?", "**"}) {
    if (!is_one_of(text.substr(0, mark.size()), {mark})) continue;
    text.remove_prefix(mark.size());
    return true;
  }
  return (starts_with(text, "--/") || starts_with(text, "--.")) && drop_start(text, "--");
}

bool is_unknown(const DatePart& part) { return part.value == 0 || part.value == 99; }
bool is_month(const DatePart& part) { return part.value >= 1 && part.value <= 12; }
bool is_month_name(const DatePart& part) { return part.digits == 0 && part.value != 0; }

std::optional<PartialDate> with_month(int year, const DatePart& month) {
  if (month.digits > 2 || !(is_unknown(month) || is_month(month))) return std::nullopt;
  return PartialDate{year, is_month(month) ? month.value : 0};
}

// `a` and `b` are the day and the month, in some order.
std::optional<PartialDate> with_unknown_part(int year, const DatePart& a, const DatePart& b,
                                             DateOrder order) {
  const DatePart& given = is_unknown(a) ? b : a;
  if (!(is_unknown(a) || is_unknown(b)) || given.digits > 2) return std::nullopt;
  if (given.value > 31 && !is_unknown(given)) return std::nullopt;
  const DateOrder if_month = is_unknown(a) ? DateOrder::day_first : DateOrder::month_first;
  const bool has_month = is_month_name(given) || (is_month(given) && order == if_month);
  return PartialDate{year, has_month ? given.value : 0};
}

// Where the time of an ISO date begins, at its T.
size_t start_of_time(std::string_view text) {
  if (text.size() < 5 || !is_all_digits(text.substr(0, 4)) || text[4] != '-') return text.size();
  const size_t at = text.find_first_not_of("0123456789-");
  return at != std::string_view::npos && text[at] == 'T' ? at : text.size();
}

}  // namespace

std::optional<PartialDate> parse_partial_date(std::string_view text, DateOrder order,
                                              int first_year) {
  text = text.substr(0, start_of_time(text));
  // SDTM leaves a hyphen for a missing month, so the number that follows is a day.
  if (text.size() > 4 && starts_with(text.substr(4), "---")) text = text.substr(0, 4);
  const bool has_point = text.find('.') != std::string_view::npos;
  std::array<DatePart, 3> parts;
  size_t count = 0;
  while (!text.empty()) {
    const auto part = drop_unknown_mark(text) ? DatePart{} : drop_date_part(text);
    if (!part || count == parts.size()) return std::nullopt;
    parts[count++] = *part;
    while (!text.empty() && !starts_with(text, "--/") && !starts_with(text, "--.") &&
           std::string_view("-/., ").find(text[0]) != std::string_view::npos) {
      text.remove_prefix(1);
    }
  }
  if (count == 0) return std::nullopt;
  const bool is_year_first = parts[0].digits == 4;
  const DatePart& written = is_year_first ? parts[0] : parts[count - 1];
  const int year = written.year(first_year);
  if (!is_likely_year(year) || (written.digits == 2 && count < 3)) return std::nullopt;
  if (count == 1) return PartialDate{year, 0};
  if (count == 3) {
    auto date = is_year_first ? with_unknown_part(year, parts[1], parts[2], DateOrder::month_first)
                              : with_unknown_part(year, parts[0], parts[1], order);
    if (date) date->has_short_year = written.digits == 2;
    return date;
  }
  if (has_point && is_year_first && parts[1].digits > 0) return std::nullopt;  // 2018.5
  return with_month(year, parts[is_year_first ? 1 : 0]);
}

std::optional<PartialDate> partial_date_of_number(double number) {
  if (!(number >= 1900 && number < 1e8) || number != std::floor(number)) return std::nullopt;
  auto digits = static_cast<int>(number);
  if (is_likely_year(digits)) return PartialDate{digits, 0};
  if (digits >= 1000000 && is_unknown({digits % 100, 2})) digits /= 100;
  if (!is_likely_year(digits / 100)) return std::nullopt;
  return with_month(digits / 100, {digits % 100, 2});
}

double days_with_partial_time(std::string_view text) {
  const size_t at = start_of_time(text);
  if (at == text.size()) return missing_real;
  std::string_view time = text.substr(at + 1);
  if (time.find_first_not_of("0123456789:-") != std::string_view::npos) return missing_real;
  const auto hour = drop_date_part(time);
  if (hour && (hour->value > 24 || !(time.empty() || starts_with(time, ":-")))) return missing_real;
  return parse_date(text.substr(0, at)).value() + (hour ? hour->value / 24.0 : 0);
}

}  // namespace odx
