// Dates that lack their day, or their month too.
#pragma once

#include <optional>
#include <string_view>

#include "table/dates.hpp"

namespace odx {

struct PartialDate {
  int year = 0;
  int month = 0;  // 0 if it is not given
  bool has_short_year = false;

  // In days since 1970.
  double first_day() const { return days_of_date(year, month == 0 ? 1 : month, 1); }
  // The 15th of the month or 1 July, which is never further than need be from the true day.
  double middle_day() const {
    return month == 0 ? days_of_date(year, 7, 1) : days_of_date(year, month, 15);
  }
};

// Of trimmed text: 2018, 2018-03, 3/2018, SDTM's 2018---15, and dates with a part marked as
// unknown, such as 2018-03-UN, UNMAR2018, 00/00/2018 and ??.03.2018. Where it takes the order of
// day and month to find the month, and that is unknown, only the year is kept. A two-digit year is
// read as by parse_date.
std::optional<PartialDate> parse_partial_date(std::string_view text, DateOrder order,
                                              int first_year = posix_first_year);

// Of 2018, 201803, 20180300 or 20180000.
std::optional<PartialDate> partial_date_of_number(double number);

// The days of an ISO date whose time is cut short, as in 2018-03-15T10, or NaN.
double days_with_partial_time(std::string_view text);

}  // namespace odx
