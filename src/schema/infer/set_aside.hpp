// The reasons for which a column is not a feature unless the user names it.
#pragma once

#include <vector>

#include "schema/infer/name_hints.hpp"
#include "schema/infer/profile.hpp"

namespace odx {

// The order matters: code compares reasons with `constant` to part them in two.
enum class Reason : uint8_t {
  none,
  identifier,
  counter,
  people,
  free_text,
  date,
  mixture,
  bookkeeping,
  constant,
  nearly_empty,
  empty,
  not_named
};

// For one column, as in "an identifier".
const char* reason_text(Reason reason);

// The values of a numeric column that are not missing.
struct Numbers {
  explicit Numbers(std::vector<double> observed);

  std::vector<double> values;
  double least = 0;
  double greatest = 0;
  bool is_whole = false;
};

// Empty, nearly empty, or none, in a table of so many rows that are not blank.
Reason sparse_reason(size_t observed, size_t rows, bool is_numeric);

// Whether whole numbers repeat far less than measurements over their range would.
bool is_counter(const Numbers& numbers);

// Whether the numbers stand for categories, by both the name and the values.
bool are_category_codes(const Numbers& numbers, const NameHints& hints);

// Whether the numbers are yyyymmdd, or days since 1970 under a name that says so.
bool holds_days(const Numbers& numbers, const NameHints& hints);
// Seconds or milliseconds since 1970, from 1989 to 2096.
bool are_recent_timestamps(const Numbers& numbers);
// Whether they are dates such as 20240131, some of which may be cut short.
bool is_yyyymmdd(const Numbers& numbers);

// What the numbers or labels are, if they are no measurement or category.
Reason reason_of_numbers(const Numbers& numbers, const NameHints& hints);
Reason reason_of_labels(const LabelTally& tally, const NameHints& hints);

}  // namespace odx
