// Reads one cell by the rules of its column.
#include "schema/read/cells.hpp"
#include "schema/read/format_1_text.hpp"
#include "table/partial_dates.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

Cell read_partial_date(const PartialDate& date, const CellRules& rules) {
  if (date.month != 0 && !rules.has_days) return {date.first_day()};
  return {date.middle_day(), Remark::partial_date};
}

// Nothing for what is no date, and for a number that counts days or is a whole yyyymmdd.
std::optional<Cell> read_date(std::string_view label, const NumberText& number,
                              const CellRules& rules) {
  const bool has_century = rules.first_year != unknown_first_year;
  const int first_year = has_century ? rules.first_year : posix_first_year;
  const DateText date = parse_date(label, first_year);
  if (date.is_date()) {
    if (date.has_short_year && !has_century) {
      const bool has_order = rules.dates != DateOrder::unknown || date.year % 100 > 31 ||
                             std::any_of(label.begin(), label.end(), is_letter);
      return Cell{missing_real, has_order ? Remark::ambiguous_century : Remark::ambiguous_year};
    }
    if (date.is_month && rules.has_days) return Cell{date.value() + 14, Remark::partial_date};
    if (!date.is_ambiguous()) return Cell{date.value()};
    if (rules.dates == DateOrder::unknown) return Cell{missing_real, Remark::ambiguous_date};
    return Cell{rules.dates == DateOrder::day_first ? date.day_first : date.month_first};
  }
  if (rules.years == YearCells::none) return std::nullopt;
  if (const double days = days_with_partial_time(label); !is_missing(days)) return Cell{days};
  auto partial = partial_date_of_number(plain_number(label));
  if (!partial && !number.is_typed) partial = parse_partial_date(label, rules.dates, first_year);
  if (!partial) {
    // Among dates in text, four digits or fewer are a date gone wrong rather than a count of days.
    const bool is_slip =
        !number.is_typed && rules.years >= YearCells::integers && number.value() < 1e4;
    return is_slip ? std::optional(Cell{missing_real, Remark::stray}) : std::nullopt;
  }
  if (partial->has_short_year && !has_century) return Cell{missing_real, Remark::ambiguous_century};
  return read_partial_date(*partial, rules);
}

Cell read_word(std::string_view label, const CellRules& rules) {
  if (rules.is_flag && truth_of(label) >= 0) return {static_cast<double>(truth_of(label))};
  if (rules.is_time && !is_missing(time_of_day(label))) return {24 * time_of_day(label)};
  return {missing_real, Remark::stray};
}

}  // namespace

double CellRules::recoded(double value) const {
  if (contains(missing_numbers, value)) return missing_real;
  if (dates == DateOrder::none) return value;
  // No count of days and no yyyymmdd is this large. Databases keep timestamps in either unit.
  constexpr double seconds_a_day = 86400;
  if (std::abs(value) > 1e8 && !is_format_1)
    return value / (std::abs(value) < 1e11 ? seconds_a_day : 1000 * seconds_a_day);
  const double days = days_of_yyyymmdd(value);
  return is_missing(days) ? value : days;
}

void CellRules::set_missing_codes(const std::vector<std::string>& codes) {
  for (const std::string& code : codes) {
    missing_keys.push_back(category_key(trimmed(code)));
    if (std::string key = turkish_key(trimmed(code)); !key.empty()) {
      missing_keys.push_back(std::move(key));
    }
    const NumberText number = parse_number(trimmed(code));
    if (number.is_number() && !number.is_limit) missing_numbers.push_back(number.value());
    if (const DateText date = parse_date(trimmed(code)); date.is_date() && !date.is_ambiguous()) {
      missing_numbers.push_back(date.value());
    }
  }
}

bool CellRules::is_missing_label(std::string_view label) const {
  if (means_missing(label)) return true;
  if (missing_keys.empty()) return false;
  if (contains(missing_keys, key_of(label)) || contains(missing_numbers, plain_number(label))) {
    return true;
  }
  if (is_format_1 || !any_of(missing_keys, has_dotless_i)) return false;
  const std::string key = turkish_key(label);
  return !key.empty() && contains(missing_keys, key);
}

std::string CellRules::key_of(std::string_view label) const {
  return is_format_1 ? key_in_format_1(label) : category_key(label);
}

bool CellRules::is_unit(std::string_view text) const {
  return (is_format_1 ? folded_in_format_1(text) : folded(text)) == unit;
}

Cell read_number(std::string_view label, const NumberText& number, const CellRules& rules) {
  if (rules.is_missing_label(label)) return {};
  if (rules.is_format_1 && has_wide_digit(label)) return {missing_real, Remark::stray};
  if (rules.dates != DateOrder::none) {
    if (const std::optional<Cell> date = read_date(label, number, rules)) return *date;
  }
  if (!number.is_number() || (!number.unit.empty() && !rules.is_unit(number.unit))) {
    return read_word(label, rules);
  }
  double value = number.value();
  if (number.is_ambiguous()) {
    const Mark mark = number.has_comma ? rules.comma : rules.point;
    if (mark == Mark::unknown) return {missing_real, Remark::ambiguous_number};
    if ((mark == Mark::decimal) == number.has_comma) value = number.with_comma;
  }
  return {rules.recoded(value), number.is_limit ? Remark::limit : Remark::none};
}

}  // namespace odx
