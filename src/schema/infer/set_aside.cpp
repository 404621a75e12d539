#include "schema/infer/set_aside.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/limits.hpp"
#include "base/quantiles.hpp"
#include "schema/infer/shape.hpp"
#include "table/partial_dates.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// Of whole numbers.
size_t distinct_count(const Numbers& numbers) {
  const double range = numbers.greatest - numbers.least;
  if (range > 64.0 * static_cast<double>(numbers.values.size())) {
    return value_counts(numbers.values).size();
  }
  std::vector<bool> seen(static_cast<size_t>(range) + 1);
  size_t count = 0;
  for (const double value : numbers.values) {
    auto bit = seen[static_cast<size_t>(value - numbers.least)];
    count += bit ? 0 : 1;
    bit = true;
  }
  return count;
}

// Whether whole numbers all have the same eight or more digits, and use them as no measurement
// does.
bool is_long_number(const Numbers& numbers) {
  if (numbers.least < 1e7 || numbers.values.size() < 10 ||
      std::floor(std::log10(numbers.least)) != std::floor(std::log10(numbers.greatest))) {
    return false;
  }
  // Cells per litre are such numbers, but rounded. Ids may go up in steps too, though not in 1000s.
  const auto is_round = [](double value) { return std::fmod(value, 1000) == 0; };
  return 2 * distinct_count(numbers) > numbers.values.size() && !all_of(numbers.values, is_round);
}

bool is_within(const Numbers& numbers, double low, double high) {
  return numbers.least >= low && numbers.greatest <= high;
}

// Days since 1970, 1960 (SAS, Stata) or 1900 (spreadsheets), or seconds since 1970.
bool counts_time(const Numbers& numbers, const NameHints& hints) {
  if (hints.date) {
    const size_t large =
        count_if(numbers.values, [](double value) { return std::abs(value) >= 1000; });
    return 2 * large > numbers.values.size();
  }
  return hints.event && (is_within(numbers, 32874, 55000) || are_recent_timestamps(numbers));
}

bool has_many_values(size_t distinct, size_t observed) {
  return distinct > 10 || (distinct > 2 && 2 * distinct >= observed);
}

// Whether the labels are the same letters before so many digits or more, as in P0017.
bool are_numbered_alike(const std::vector<LabelCount>& categories, size_t digits) {
  const auto stem = [](std::string_view label) {
    return label.substr(0, label.find_last_not_of("0123456789") + 1);
  };
  const std::string_view first = stem(categories[0].label);
  return all_of(categories, [&](const LabelCount& category) {
    return stem(category.label) == first && category.label.size() >= first.size() + digits;
  });
}

struct LabelStyle {
  double words = 0;  // in the mean label
  bool has_digits = false;
  bool is_improvised = false;  // most labels were used only once
};

LabelStyle style_of(const std::vector<LabelCount>& categories) {
  size_t words = 0;
  size_t with_digits = 0;
  size_t used_once = 0;
  for (const auto& [label, count] : categories) {
    words += 1 + std::count(label.begin(), label.end(), ' ');
    with_digits += any_of(label, is_digit) ? 1 : 0;
    used_once += count == 1 ? 1 : 0;
  }
  return {static_cast<double>(words) / static_cast<double>(categories.size()),
          2 * with_digits > categories.size(), 2 * used_once > categories.size()};
}

}  // namespace

const char* reason_text(Reason reason) {
  constexpr std::array<const char*, 12> texts = {"",
                                                 "an identifier",
                                                 "a counter",
                                                 "people's names",
                                                 "free text",
                                                 "dates or times",
                                                 "a mix of numbers and text",
                                                 "about the test or its result",
                                                 "constant",
                                                 "nearly empty",
                                                 "empty",
                                                 "not named in features"};
  return texts[static_cast<size_t>(reason)];
}

Numbers::Numbers(std::vector<double> observed) : values(std::move(observed)) {
  if (values.empty()) return;
  std::tie(least, greatest) = least_and_greatest(values);
  is_whole = std::max(-least, greatest) < 9e18 && all_of(values, [](double value) {
               return static_cast<double>(static_cast<int64_t>(value)) == value;
             });
}

Reason sparse_reason(size_t observed, size_t rows, bool is_numeric) {
  if (observed == 0) return Reason::empty;
  // A test that few patients get is worth having, in a table of any size, once there are enough
  // values to tell a gross error from the rest.
  const size_t enough = is_numeric ? 5 : 10;
  return observed < enough && 10 * observed < rows ? Reason::nearly_empty : Reason::none;
}

// Among n measurements that are spread over r values, at least n^2 / 2r pairs are expected to be
// equal.
bool is_counter(const Numbers& numbers) {
  const auto count = static_cast<double>(numbers.values.size());
  const double span = numbers.greatest - numbers.least + 1;
  const double expected_repeats = count * count / (2 * span);
  const bool could_be_run = span == count && count >= (numbers.least <= 1 ? 5 : 10);
  if (span < 0.9 * count || numbers.least < 0 || (expected_repeats < 10 && !could_be_run)) {
    return false;
  }
  const double repeats = count - static_cast<double>(distinct_count(numbers));
  return repeats <= 0.1 * count && repeats <= 0.1 * expected_repeats;
}

bool are_category_codes(const Numbers& numbers, const NameHints& hints) {
  if ((!hints.code && !hints.kind) || numbers.values.empty()) return false;
  if (numbers.least == numbers.greatest || is_within(numbers, 0, 1)) return false;
  const Shape shape(numbers.values);
  if (!hints.code) return shape.is_scattered() && !shape.is_rounded();
  // Codes such as 250.01 have fractions too, but they pile up.
  return numbers.is_whole ? !shape.is_measured() : shape.is_scattered();
}

bool is_yyyymmdd(const Numbers& numbers) {
  if (!numbers.is_whole || numbers.greatest < 19000101) return false;
  size_t whole = 0;
  size_t partial = 0;
  for (const double value : numbers.values) {
    whole += is_missing(days_of_yyyymmdd(value)) ? 0 : 1;
    partial += partial_date_of_number(value) ? 1 : 0;
  }
  return 10 * whole > partial && 20 * (whole + partial) >= 19 * numbers.values.size();
}

bool are_recent_timestamps(const Numbers& numbers) {
  return is_within(numbers, 6e8, 4e9) || is_within(numbers, 6e11, 4e12);
}

bool holds_days(const Numbers& numbers, const NameHints& hints) {
  constexpr double year_1900 = -25567;
  constexpr double year_1990 = 7305;
  constexpr double year_2050 = 29220;
  if (hints.date && counts_time(numbers, hints) && is_within(numbers, year_1900, year_2050)) {
    return true;
  }
  return (hints.event && is_within(numbers, year_1990, year_2050)) || is_yyyymmdd(numbers);
}

Reason reason_of_numbers(const Numbers& numbers, const NameHints& hints) {
  if (hints.identifier && numbers.is_whole && !Shape(numbers.values).is_measured()) {
    return Reason::identifier;
  }
  if (holds_days(numbers, hints) || counts_time(numbers, hints)) return Reason::date;
  if (!numbers.is_whole || hints.measurement) return Reason::none;
  const size_t count = numbers.values.size();
  if (hints.subject || hints.serial) {
    const Shape shape(numbers.values);
    // A name with one meaning needs the values to speak against it; one with two, to speak for it.
    const bool suits = hints.homonym ? shape.is_numbering() : !shape.is_measured();
    if (hints.subject && has_many_values(shape.distinct(), count) && suits)
      return Reason::identifier;
    const bool could_be_amounts = hints.homonym && count >= 10 && shape.thins_out();
    if (hints.serial && count > 2 && shape.distinct() == count && !could_be_amounts)
      return Reason::counter;
  }
  if (is_counter(numbers)) return Reason::counter;
  return is_long_number(numbers) ? Reason::identifier : Reason::none;
}

Reason reason_of_labels(const LabelTally& tally, const NameHints& hints) {
  const size_t distinct = tally.categories.size();
  const bool has_many = has_many_values(distinct, tally.observed);
  if (hints.identifier) return Reason::identifier;
  if (hints.person || (hints.name && has_many)) return Reason::people;
  if (hints.date && has_many) return Reason::date;
  const LabelStyle style = style_of(tally.categories);
  if (hints.subject && has_many) {
    // Under "specimen" or "visit", words that many rows share say of what kind it is.
    const bool is_numbered =
        (style.has_digits && style.words < 1.5) || are_numbered_alike(tally.categories, 1);
    if (hints.patient || is_numbered || style.is_improvised) return Reason::identifier;
  }
  // Phrases that recur were picked from a list, as the descriptions of tests are.
  if (hints.remarks && (has_many || style.words >= 2) && style.is_improvised)
    return Reason::free_text;
  if (distinct > 50 && style.words >= 5) return Reason::free_text;
  const bool is_listed = hints.code || hints.kind;
  if (!is_listed && distinct > 20 && are_numbered_alike(tally.categories, 3))
    return Reason::identifier;

  const bool seldom_repeats = (distinct >= 5 && 10 * distinct >= 9 * tally.observed) ||
                              (!hints.code && distinct > 20 && 2 * distinct > tally.observed);
  if (!seldom_repeats && distinct <= limits::categories) return Reason::none;
  if (style.words >= 3) return Reason::free_text;
  return style.words >= 1.8 && !style.has_digits ? Reason::people : Reason::identifier;
}

}  // namespace odx
