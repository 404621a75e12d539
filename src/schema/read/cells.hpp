// Reads the cells of one column as numbers or category codes, by rules that a fit froze.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/context.hpp"
#include "schema/infer/centuries.hpp"
#include "schema/read/categories.hpp"
#include "table/dates.hpp"
#include "table/numbers.hpp"

namespace odx {

// What one mark before three digits stands for, as in 1,234.
enum class Mark : uint8_t { unknown, decimal, thousands };
// In which cells of a column of dates 2018 is that year, and not a count of days since 1970, as
// which RSQLite stores a date. Each includes those before it.
enum class YearCells : uint8_t { none, text, integers, reals };
// Which number of a cell such as 120/80 is read; see pairs.hpp.
enum class Part : uint8_t { whole, first, second };

// Which of two conventions the cells that tell agree on, if nine in ten of them do.
struct Votes {
  size_t first = 0;
  size_t second = 0;

  void add(double first_reading, double second_reading, size_t rows) {
    if (is_missing(first_reading) == is_missing(second_reading)) return;
    (is_missing(second_reading) ? first : second) += rows;
  }
  bool first_wins() const { return first > 9 * second; }
  bool second_wins() const { return second > 9 * first; }
};

struct CellRules {
  std::vector<double> missing_numbers;
  std::vector<std::string> missing_keys;
  Mark point = Mark::decimal;
  Mark comma = Mark::unknown;
  std::string unit;                   // that a number may carry
  DateOrder dates = DateOrder::none;  // none: the column holds no dates
  bool is_time = false;               // it holds times of day, which are read as hours
  bool is_flag = false;               // it held only 0 and 1, so TRUE and FALSE are those
  bool is_format_1 = false;  // it was fitted in that format, and reads cells as it did then
  YearCells years = YearCells::none;
  bool has_days = false;                    // some date had its day, so a month alone is partial
  int32_t first_year = unknown_first_year;  // of the hundred in which a two-digit year lies
  Part part = Part::whole;

  void set_missing_codes(const std::vector<std::string>& codes);
  // Of a trimmed label: whether it is a word for missing, or one of the user's codes.
  bool is_missing_label(std::string_view label) const;
  std::string key_of(std::string_view label) const;
  bool is_unit(std::string_view text) const;
  // Missing for one of the codes, and the days for a yyyymmdd or a timestamp among dates.
  double recoded(double value) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.missing_numbers, self.missing_keys, self.point, self.comma, self.unit, self.dates,
            self.is_time, self.is_flag, self.is_format_1, self.years, self.has_days,
            self.first_year, self.part);
    archive.require(self.years <= YearCells::reals && self.first_year >= 0 &&
                    self.first_year < 10000);
    archive.require(self.part <= Part::second);
    archive.require(self.point <= Mark::thousands && self.comma <= Mark::thousands &&
                    self.dates <= DateOrder::month_first);
  }
};

enum class Remark : uint8_t {
  none,
  limit,         // "<0.5", read as 0.5
  partial_date,  // read as the middle of its year or month
  stray,         // a word among numbers, read as missing
  unseen,        // a new category
  // The rest are errors.
  ambiguous_number,
  ambiguous_date,
  turned_date,  // its column has the day and the month the other way round than in the fit
  ambiguous_century,
  ambiguous_year,
  not_utf8
};

struct Cell {
  double value = missing_real;
  Remark remark = Remark::none;
};

// `number` is what parse_number makes of the trimmed `label`.
Cell read_number(std::string_view label, const NumberText& number, const CellRules& rules);

// A column of any type as codes into labels.
class Labelled {
 public:
  explicit Labelled(const Column& column);
  const Column& column() const { return converted_ ? *converted_ : *given_; }
  size_t size() const { return counts_.size(); }
  std::string_view label(size_t code) const;  // trimmed
  // Whether the host gave it as a number, so that no rule for marks applies.
  bool was_number(size_t code) const { return code < column().number_labels; }
  NumberText number(size_t code) const;
  size_t count(size_t code) const { return counts_[code]; }

 private:
  const Column* given_;
  std::unique_ptr<Column> converted_;
  std::vector<uint32_t> counts_;
};

// The values of a column. It refers to the column and the rules, which must outlive it.
class Cells {
 public:
  Cells() = default;
  // With the cell that each label stands for.
  Cells(Labelled labelled, std::vector<Cell> by_label);
  static Cells of_numbers(const Column& column, const CellRules& rules);
  // Codes past the known ones index `unseen`, which this fills.
  static Cells of_categories(const Column& column, const CellRules& rules, const Categories& known,
                             std::vector<std::string>& unseen);

  // Writes the values of rows [begin, end), `stride` apart. Returns false if one is past the
  // limit, or if any cell of the column is ambiguous or not UTF-8.
  bool copy(size_t begin, size_t end, double* out, size_t stride) const;
  // The values that are not missing.
  std::vector<double> observed() const;
  // The values of a watched column, which never fail a call. A partial or infinite date is missing,
  // as an ambiguous cell is, and another number is kept within the limit of size.
  Column watched_values(bool are_dates) const;
  // With missing_code for a missing value.
  Array<int32_t> codes() const;

  // Whether some row has a partial date, a stray word or an unseen category.
  bool has_surprises() const;
  bool has_limits() const;
  Remark remark(size_t row) const;
  // The cell as it was given, in quotes.
  std::string quoted(size_t row) const;
  // Fails on the first cell that is past the limit, ambiguous or not UTF-8, if there is one.
  void require_readable(const std::string& name, const Table& table, const Context& context) const;

 private:
  const Column& column() const { return labelled_ ? labelled_->column() : *typed_; }

  const Column* typed_ = nullptr;
  const CellRules* rules_ = nullptr;
  std::optional<Labelled> labelled_;
  std::vector<Cell> by_label_;
  Remark gravest_ = Remark::none;
};

// The error for text that is not UTF-8; `place` is as in `row 3 of "ward"`.
[[noreturn]] void fail_on_encoding(const std::string& place);

}  // namespace odx
