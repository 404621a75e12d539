#include "schema/infer/centuries.hpp"

#include <algorithm>
#include <cmath>

#include "base/ranges.hpp"

namespace odx {
namespace {

// A column that leaves fewer years of the hundred unused may well span more than a hundred.
constexpr int least_unused_years = 10;

// With no year in full to go by, years that end before '30 end in this century, and those that end
// in '50 or later in the last. Those between could be either, births or recent visits. These are
// fixed, because a result must not depend on the day on which it is computed.
constexpr int first_doubtful_end = 30;
constexpr int first_past_end = 50;

}  // namespace

void YearTally::add(int year, bool is_short, size_t rows) {
  by_last_digits_[year % 100] += rows;
  if (!is_short) written_in_full_[year] += rows;
  has_short_years_ = has_short_years_ || is_short;
}

// The last digits lie on a circle, which is cut in the middle of its longest unused stretch.
int YearTally::first_year() const {
  int earliest = 0;
  int unused = 0;
  for (int year = 0, run = 0; year < 200; ++year) {
    const bool is_used = by_last_digits_[year % 100] > 0;
    if (is_used && run > unused) {
      unused = run;
      earliest = year % 100;
    }
    run = is_used ? 0 : run + 1;
  }
  if (unused < least_unused_years) return unknown_first_year;
  const int cut = earliest - unused / 2;
  if (!written_in_full_.empty()) {
    const auto is_rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
    const int commonest =
        std::max_element(written_in_full_.begin(), written_in_full_.end(), is_rarer)->first;
    return commonest - (commonest - cut) % 100;
  }
  // The end is the 97.5% quantile, so that one slip does not move the rest by a century.
  const size_t total = sum_of(by_last_digits_);
  int end = earliest;
  for (size_t rows = by_last_digits_[end]; 40 * rows < 39 * total;) {
    rows += by_last_digits_[++end % 100];
  }
  if (end >= first_past_end) return 1900 + cut;
  return end < first_doubtful_end ? 2000 + cut : unknown_first_year;
}

int first_year_around(double low, double high) {
  constexpr double days_a_year = 365.2425;
  const double middle = 1970 + (low + high) / 2 / days_a_year;
  const bool is_told = (high - low) / days_a_year <= 100 - least_unused_years;
  return is_told && middle > 1700 && middle < 9000 ? static_cast<int>(middle) - 50
                                                   : unknown_first_year;
}

}  // namespace odx
