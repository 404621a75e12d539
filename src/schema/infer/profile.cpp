#include "schema/infer/profile.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "table/partial_dates.hpp"
#include "table/text.hpp"

namespace odx {

TextProfile::TextProfile(const Labelled& labelled, const CellRules& rules)
    : labelled_(labelled), numbers_(labelled.size()) {
  for (uint32_t code = 0; code < labelled.size(); ++code) {
    const std::string_view label = labelled.label(code);
    if (labelled.count(code) == 0 || rules.is_missing_label(label)) continue;
    present_.push_back(code);
    numbers_[code] = labelled.number(code);
    observed_ += labelled.count(code);
  }
  find_unit();
  kind_ = find_kind();
}

// A unit counts if most numbers carry it; the odd "3a" or "154 lb" is a word.
void TextProfile::find_unit() {
  std::map<std::string, size_t> units;
  size_t numbers = 0;
  for (const uint32_t code : present_) {
    if (!numbers_[code].is_number()) continue;
    numbers += labelled_.count(code);
    if (!numbers_[code].unit.empty()) units[folded(numbers_[code].unit)] += labelled_.count(code);
  }
  for (const auto& [unit, rows] : units) {
    if (2 * rows > numbers && !is_one_of(unit, {"st", "nd", "rd", "th"})) unit_ = unit;
  }
}

bool TextProfile::is_plain(size_t code) const {
  const NumberText& number = numbers_[code];
  return number.is_number() && (number.unit.empty() || folded(number.unit) == unit_);
}

TextKind TextProfile::find_kind() const {
  size_t word_rows = 0;
  bool has_exact = false;
  bool has_month = false;  // as in 03.2018, which no number is written as
  for (const uint32_t code : present_) {
    const std::string_view label = labelled_.label(code);
    has_month = has_month || (label.size() == 7 && label[0] == '0' && label[2] == '.');
    if (!is_plain(code)) word_rows += labelled_.count(code);
    has_exact = has_exact || (is_plain(code) && !numbers_[code].is_limit);
  }
  // Limits alone, such as "< 50" and ">= 50", are bands.
  if (!has_exact) return kind_of_words();
  if (has_padded_codes()) return TextKind::codes;
  if (10 * word_rows <= observed_)
    return (word_rows > 2 || has_month) && holds_dates() ? TextKind::dates : TextKind::numbers;
  if (const TextKind kind = kind_of_words(); kind != TextKind::words) return kind;

  // Many words, but if they are the same few ("pending") among varied numbers, they are gaps.
  std::unordered_set<double> values;
  std::unordered_set<std::string_view> words;
  for (const uint32_t code : present_) {
    if (is_plain(code)) {
      values.insert(numbers_[code].value());
    } else {
      words.insert(labelled_.label(code));
    }
  }
  const bool words_are_gaps = values.size() >= 8 && values.size() > 4 * words.size();
  if (words_are_gaps || (word_rows <= 2 && values.size() > 2 * word_rows)) return TextKind::numbers;
  if (values.size() <= 20) return TextKind::words;
  // Remarks in place of a result are gaps however they are worded. Text with digits may be results.
  size_t rows_with_digits = 0;
  for (const uint32_t code : present_) {
    const std::string_view label = labelled_.label(code);
    if (is_plain(code) || !any_of(label, is_digit)) continue;
    rows_with_digits += labelled_.count(code);
  }
  const bool are_remarks = 2 * word_rows < observed_ && 10 * rows_with_digits <= observed_;
  return are_remarks ? TextKind::numbers : TextKind::mixture;
}

// Years alone are numbers, and one or two dates among many do not change that.
bool TextProfile::holds_dates() const {
  size_t dates = 0;
  size_t others = 0;
  for (const uint32_t code : present_) {
    const std::string_view label = labelled_.label(code);
    if (is_all_digits(label)) {
      const double number = numbers_[code].value();
      const bool is_date = partial_date_of_number(number) || !is_missing(days_of_yyyymmdd(number));
      if (!is_date) others += labelled_.count(code);
    } else {
      const bool is_date = parse_date(label).is_date() ||
                           parse_partial_date(label, DateOrder::unknown) ||
                           !is_missing(days_with_partial_time(label));
      (is_date ? dates : others) += labelled_.count(code);
    }
    if (2 * others >= observed_) return false;
  }
  return dates > others && (dates > 2 || 10 * dates > observed_);
}

TextKind TextProfile::kind_of_words() const {
  if (holds_dates()) return TextKind::dates;
  size_t dates = 0;
  size_t times = 0;
  size_t others = 0;
  for (const uint32_t code : present_) {
    const std::string_view label = labelled_.label(code);
    size_t& rows = is_missing(time_of_day(label)) ? others : times;
    (parse_date(label).is_date() ? dates : rows) += labelled_.count(code);
    if (2 * others >= observed_) return TextKind::words;
  }
  return dates >= times ? TextKind::dates : TextKind::times;
}

// Digits with leading zeros are codes, unless they are the odd slip in a measurement.
bool TextProfile::has_padded_codes() const {
  size_t padded = 0;
  size_t narrowest = SIZE_MAX;
  size_t widest = 0;
  for (const uint32_t code : present_) {
    const std::string_view label = labelled_.label(code);
    if (!is_all_digits(label)) {
      if (is_plain(code)) return false;
      continue;
    }
    if (label.size() > 1 && label[0] == '0') padded += labelled_.count(code);
    narrowest = std::min(narrowest, label.size());
    widest = std::max(widest, label.size());
  }
  return padded > 0 && (20 * padded >= observed_ || (narrowest == widest && widest > 3));
}

void TextProfile::settle_marks(CellRules& rules) const {
  Votes votes;
  bool has_comma = false;
  bool has_point = false;
  for (const uint32_t code : present_) {
    if (!is_plain(code) || labelled_.was_number(code)) continue;
    const NumberText& number = numbers_[code];
    votes.add(number.with_point, number.with_comma, labelled_.count(code));
    has_comma = has_comma || (number.has_comma && !is_missing(number.with_point));
    has_point = has_point || (!is_missing(number.with_comma) &&
                              labelled_.label(code).find('.') != std::string_view::npos);
  }
  // A mark is taken for thousands only in a column that was seen to use it so.
  if (votes.first_wins()) {
    if (has_comma) rules.comma = Mark::thousands;
  } else if (votes.second_wins()) {
    rules.comma = Mark::decimal;
    rules.point = has_point ? Mark::thousands : Mark::unknown;
  }
}

void TextProfile::settle_dates(CellRules& rules) const {
  Votes votes;
  YearTally years;
  rules.years = YearCells::integers;
  for (const uint32_t code : present_) {
    const std::string_view label = labelled_.label(code);
    const DateText date = parse_date(label);
    votes.add(date.day_first, date.month_first, labelled_.count(code));
    if (date.is_date()) {
      years.add(date.value(), date.year, date.has_short_year);
    } else if (const auto partial = parse_partial_date(label, DateOrder::unknown)) {
      years.add(partial->first_day(), partial->year, partial->has_short_year);
    }
    const double number = numbers_[code].value();
    rules.has_days = rules.has_days || (date.is_date() && !date.is_month) ||
                     !is_missing(days_of_yyyymmdd(number)) ||
                     !is_missing(days_with_partial_time(label));
    if (partial_date_of_number(number)) rules.years = YearCells::reals;
  }
  rules.dates = votes.second_wins() ? DateOrder::month_first : DateOrder::unknown;
  if (votes.first_wins()) rules.dates = DateOrder::day_first;
  if (rules.dates == DateOrder::day_first && years.could_be_days()) {
    rules.dates = DateOrder::unknown;
  } else if (years.has_short_years()) {
    rules.first_year = years.first_year();
  }
}

std::vector<Cell> TextProfile::read(CellRules& rules, std::optional<char> decimal) const {
  rules.unit = unit_;
  rules.is_time = kind_ == TextKind::times;
  if (!decimal) settle_marks(rules);
  if (kind_ == TextKind::dates) settle_dates(rules);
  std::vector<Cell> cells(labelled_.size());
  for (const uint32_t code : present_) {
    cells[code] = read_number(labelled_.label(code), numbers_[code], rules);
  }
  return cells;
}

}  // namespace odx
