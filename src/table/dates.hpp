// Dates written as text or as yyyymmdd.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/matrix.hpp"

namespace odx {

// Which comes first in 01/02/2024.
enum class DateOrder : uint8_t { none, unknown, day_first, month_first };

// A two-digit year is one of the hundred from a first year. By POSIX, 69 is 1969 and 68 is 2068.
constexpr int posix_first_year = 1969;

// In days since 1970-01-01, or NaN if there is no such date.
double days_of_date(int year, int month, int day);

// Days since 1970-01-01 as 2024-01-31, with the time of day if there is one.
std::string date_text(double days);

// A number of up to four digits, or the name of a month.
struct DatePart {
  int value = 0;
  size_t digits = 0;  // 0 for a name

  int year(int first_year) const;  // 0 if it is none
};
std::optional<DatePart> drop_date_part(std::string_view& text);

// The readings of one cell, in days since 1970-01-01. They differ for 01/02/2024; 13/02/2024 has
// only the first.
struct DateText {
  double day_first = missing_real;
  double month_first = missing_real;
  int year = 0;
  bool has_short_year = false;  // it was written with two digits
  bool is_month = false;        // no day was written, and the readings are of the first

  bool is_date() const { return !is_missing(day_first) || !is_missing(month_first); }
  bool is_ambiguous() const { return day_first < month_first || day_first > month_first; }
  double value() const { return is_missing(day_first) ? month_first : day_first; }
};

// Of trimmed text: 2024-01-31, 2024-01, 31/1/24, 1/31/2024, 31-Jan-2024, "January 31, 2024" and
// their like, with or without a time of day.
DateText parse_date(std::string_view text, int first_year = posix_first_year);

// Of trimmed text such as 14:05 or "2:05 pm", as a share of a day; otherwise NaN.
double time_of_day(std::string_view text);

// The days of a number such as 20240131, or NaN if it is no such date.
double days_of_yyyymmdd(double number);

}  // namespace odx
