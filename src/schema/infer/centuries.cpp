#include "schema/infer/centuries.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "table/dates.hpp"

namespace odx {
namespace {

// A column that leaves fewer years of the hundred unused may well span more than a hundred.
constexpr int least_unused_years = 10;

// With no years in full to go by, a run that starts before '30 and ends before '40 is of this
// century, and one that ends in '50 or later is of the last. The others could be either, births or
// appointments. These are fixed, because a result must not depend on the day on which it is
// computed.
constexpr int first_doubtful_start = 30;
constexpr int first_doubtful_end = 40;
constexpr int first_past_end = 50;

}  // namespace

void YearTally::add(double day, int year, bool is_short) {
  (is_short ? short_ : full_).try_emplace(static_cast<int>(std::floor(day)), year);
}

bool YearTally::could_be_days() const {
  std::set<int> years;
  std::set<int> days;
  for (const auto& [day, year] : short_) {
    int month = 12;
    while (month > 1 && days_of_date(year, month, 1) > day) --month;
    years.insert(year % 100);
    days.insert(day + 1 - static_cast<int>(days_of_date(year, month, 1)));
  }
  const auto span = [](const std::set<int>& values) { return *values.rbegin() - *values.begin(); };
  return full_.size() < short_.size() && *years.begin() >= 1 && *years.rbegin() <= 31 &&
         span(years) >= 27 && span(days) < 25 && *days.rbegin() > 1;
}

// The last digits lie on a circle, which is cut in the middle of its longest unused stretch.
int YearTally::first_year() const {
  // No more dates in full than slips and placeholders would explain are findings, not evidence.
  const bool full_years_tell = full_.size() >= std::min(short_.size(), 3 + short_.size() / 50);
  std::array<size_t, 100> by_last_digits{};
  for (const auto& [day, year] : short_) ++by_last_digits[year % 100];
  for (const auto& [day, year] : full_) by_last_digits[year % 100] += full_years_tell ? 1 : 0;
  int earliest = 0;
  int unused = 0;
  for (int year = 0, run = 0; year < 200; ++year) {
    const bool is_used = by_last_digits[year % 100] > 0;
    if (is_used && run > unused) {
      unused = run;
      earliest = year % 100;
    }
    run = is_used ? 0 : run + 1;
  }
  if (unused < least_unused_years) return unknown_first_year;
  const int cut = earliest - unused / 2;
  if (full_years_tell) {
    const int median = std::next(full_.begin(), static_cast<int>(full_.size() / 2))->second;
    return median - (median - cut) % 100;
  }
  // The end is the 97.5% quantile, so that one slip does not move the rest by a century.
  int end = earliest;
  for (size_t days = by_last_digits[end]; 40 * days < 39 * short_.size();) {
    days += by_last_digits[++end % 100];
  }
  if (end >= first_past_end) return 1900 + cut;
  const bool is_recent = earliest < first_doubtful_start && end < first_doubtful_end;
  return is_recent ? 2000 + cut : unknown_first_year;
}

int first_year_around(double low, double high) {
  constexpr double days_a_year = 365.2425;
  const double middle = 1970 + (low + high) / 2 / days_a_year;
  const bool is_told = (high - low) / days_a_year <= 100 - least_unused_years;
  return is_told && middle > 1700 && middle < 9000 ? static_cast<int>(middle) - 50
                                                   : unknown_first_year;
}

}  // namespace odx
