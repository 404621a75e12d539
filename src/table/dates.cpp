#include "table/dates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "table/numbers.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

constexpr double minutes_a_day = 24 * 60;

// In days since 1970. C++17 has no calendar, and gmtime_r counts leap
// seconds under some settings of TZ.
int start_of_month(int year, int month) {
  // Counting from March puts the leap day last, and gives each five months 153 days.
  const int y = month > 2 ? year : year - 1;
  const int m = (month + 9) % 12;
  return 365 * y + y / 4 - y / 100 + y / 400 + (153 * m + 2) / 5 - 719'468;
}

std::string two_digits(int64_t number) { return concat(number < 10 ? "0" : "", number); }

std::optional<DatePart> drop_date_number(std::string_view& text) {
  DatePart part;
  for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1)) {
    if (++part.digits > 4) return std::nullopt;
    part.value = part.value * 10 + (text[0] - '0');
  }
  if (part.digits == 0) return std::nullopt;
  return part;
}

std::string_view drop_run_of(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

// The minutes by which a zone such as +01:00 is ahead of UTC, or NaN.
double zone_minutes(std::string_view zone) {
  if (zone.empty() || is_one_of(zone, {"z", "utc", "gmt"})) return 0;
  const int sign = drop_start(zone, "-") ? -1 : 1;
  if (sign > 0 && !drop_start(zone, "+")) return missing_real;
  const double hours = plain_number(zone.substr(0, 2));
  zone.remove_prefix(std::min<size_t>(2, zone.size()));
  drop_start(zone, ":");
  return sign * (hours * 60 + (zone.empty() ? 0 : plain_number(zone)));
}

DateText dated(const DatePart& year, int first_year, int month, int day) {
  DateText date;
  date.year = year.year(first_year);
  date.has_short_year = year.digits == 2;
  date.day_first = date.month_first = days_of_date(date.year, month, day);
  return date;
}

DateText month_of_year(const DatePart& a, const DatePart& b, int first_year) {
  DateText date;
  if (a.digits == 4 && b.digits != 1) {
    date = dated(a, first_year, b.value, 1);
  } else if (a.digits == 0 || (a.digits == 2 && b.digits == 4)) {
    date = dated(b, first_year, a.value, 1);
  }
  date.is_month = date.is_date();
  return date;
}

DateText day_of_year(const DatePart& a, const DatePart& b, const DatePart& c, int first_year) {
  if (a.digits == 4) return dated(a, first_year, b.value, c.value);
  if (a.digits == 0) return dated(c, first_year, a.value, b.value);
  DateText date = dated(c, first_year, b.value, a.value);
  if (b.digits != 0) date.month_first = days_of_date(date.year, a.value, b.value);
  return date;
}

}  // namespace

double days_of_date(int year, int month, int day) {
  if (year < 1600 || month < 1 || month > 12 || day < 1) return missing_real;
  const int days = start_of_month(year, month) + day - 1;
  return days < start_of_month(year + month / 12, month % 12 + 1) ? days : missing_real;
}

std::string date_text(double days) {
  constexpr int64_t day = 86'400;
  if (!(days > -300'000 && days < 2'932'897)) return exact_text(days);  // past four-digit years
  const int64_t seconds = std::llround(days * day);
  const int64_t time = (seconds % day + day) % day;
  const auto date = static_cast<int>((seconds - time) / day);
  int year = 1971 + date / 365;
  while (start_of_month(year, 1) > date) --year;
  int month = 12;
  while (start_of_month(year, month) > date) --month;
  std::string text =
      concat(year, "-", two_digits(month), "-", two_digits(date - start_of_month(year, month) + 1));
  if (time == 0) return text;
  return concat(text, " ", two_digits(time / 3600), ":", two_digits(time / 60 % 60), ":",
                two_digits(time % 60));
}

int DatePart::year(int first_year) const {
  if (digits == 2) return first_year + (value + 100 - first_year % 100) % 100;
  return digits == 4 ? value : 0;
}

std::optional<DatePart> drop_date_part(std::string_view& text) {
  constexpr std::array<std::string_view, 12> months = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  size_t length = 0;
  while (length < text.size() && is_letter(text[length])) ++length;
  if (length == 0) return drop_date_number(text);
  for (size_t month = 0; length >= 3 && month < months.size(); ++month) {
    if (!is_one_of(text.substr(0, length), {months[month].substr(0, length)})) continue;
    text.remove_prefix(length);
    return DatePart{static_cast<int>(month) + 1, 0};
  }
  return std::nullopt;
}

DateText parse_date(std::string_view text, int first_year) {
  if (!text.empty() && !is_ascii(text[0]) && has_wide_digit(text)) {
    return parse_date(with_narrow_digits(text), first_year);
  }
  constexpr std::string_view separators = "-/., ";
  const auto first = drop_date_part(text);
  if (!first) return {};
  const std::string_view separator = drop_run_of(text, separators);
  const auto second = drop_date_part(text);
  if (!second) return {};
  const bool has_name = first->digits == 0 || second->digits == 0;
  if (text.empty()) {
    const bool is_month = has_name || separator == "-" || separator == "/";
    return is_month ? month_of_year(*first, *second, first_year) : DateText{};
  }
  if (drop_run_of(text, separators) != separator && !has_name) return {};
  const auto third = drop_date_number(text);
  if (!third) return {};
  DateText date = day_of_year(*first, *second, *third, first_year);
  if (text.empty()) return date;
  drop_run_of(text, "T ,:");
  const double time = time_of_day(text);
  date.day_first += time;
  date.month_first += time;
  return date;
}

double time_of_day(std::string_view text) {
  const auto hour = drop_date_number(text);
  if (!hour || hour->value > 24 || !drop_start(text, ":")) return missing_real;
  const auto minute = drop_date_number(text);
  if (!minute || minute->digits != 2 || minute->value > 59) return missing_real;
  const double seconds = drop_start(text, ":") ? plain_number(drop_run_of(text, "0123456789.")) : 0;
  text = trimmed(text);
  double minutes = hour->value * 60 + minute->value + seconds / 60;
  if (is_one_of(text, {"am", "pm"})) {
    minutes += (lower(text[0]) == 'p' ? 720 : 0) - (hour->value == 12 ? 720 : 0);
  } else {
    minutes -= zone_minutes(text);
  }
  return minutes / minutes_a_day;
}

double days_of_yyyymmdd(double number) {
  if (!(number >= 19000101 && number <= 21001231)) return missing_real;
  const int whole = static_cast<int>(number);
  if (whole != number) return missing_real;
  return days_of_date(whole / 10000, whole / 100 % 100, whole % 100);
}

}  // namespace odx
