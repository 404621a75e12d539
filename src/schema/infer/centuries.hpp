// Chooses the hundred years in which a column's two-digit years lie, from the column alone.
#pragma once

#include <array>
#include <cstddef>
#include <map>

namespace odx {

// In place of the first of the hundred years, if the column does not tell it.
constexpr int unknown_first_year = 0;

class YearTally {
 public:
  void add(int year, bool is_short, size_t rows);
  bool has_short_years() const { return has_short_years_; }
  int first_year() const;

 private:
  std::array<size_t, 100> by_last_digits_{};
  std::map<int, size_t> written_in_full_;
  bool has_short_years_ = false;
};

// For a column whose dates, but for a few, lie between these days since 1970.
int first_year_around(double low, double high);

}  // namespace odx
