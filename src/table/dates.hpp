// Dates written as text or as yyyymmdd.
#pragma once

#include <string_view>

#include "base/matrix.hpp"

namespace odx {

// The readings of one cell, in days since 1970-01-01. They differ for 01/02/2024; 13/02/2024 has
// only the first.
struct DateText {
  double day_first = missing_real;
  double month_first = missing_real;

  bool is_date() const { return !is_missing(day_first) || !is_missing(month_first); }
  bool is_ambiguous() const { return day_first < month_first || day_first > month_first; }
  double value() const { return is_missing(day_first) ? month_first : day_first; }
};

// Of trimmed text: 2024-01-31, 2024-01, 31/1/24, 1/31/2024, 31-Jan-2024, "January 31, 2024" and
// their like, with or without a time of day.
DateText parse_date(std::string_view text);

// Of trimmed text such as 14:05 or "2:05 pm", as a share of a day; otherwise NaN.
double time_of_day(std::string_view text);

// The days of a number such as 20240131, or NaN if it is no such date.
double days_of_yyyymmdd(double number);

}  // namespace odx
