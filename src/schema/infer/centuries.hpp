// Chooses the hundred years in which a column's two-digit years lie, from the column alone.
#pragma once

#include <map>

namespace odx {

// In place of the first of the hundred years, if the column does not tell it.
constexpr int unknown_first_year = 0;

// Counts each day once, so that a placeholder such as 31/12/9999 is one date however many rows have
// it.
class YearTally {
 public:
  void add(double day, int year, bool is_short);
  bool has_short_years() const { return !short_.empty(); }
  int first_year() const;
  // Whether the years run like the days of a month and the days do not, as in 18-03-27.
  bool could_be_days() const;

 private:
  std::map<int, int> short_;  // the year of each day
  std::map<int, int> full_;
};

// For a column whose dates, but for a few, lie between these days since 1970.
int first_year_around(double low, double high);

}  // namespace odx
