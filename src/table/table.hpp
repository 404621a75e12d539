// Typed columns with missing values: what every verb takes and returns.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/matrix.hpp"

namespace odx {

// Numbered as odx_type is.
enum class ColumnType : uint8_t { real = 1, integer, boolean, text, category, date };

constexpr int64_t missing_integer = INT64_MIN;
constexpr int32_t missing_code = -1;

// Many short strings in one allocation, each followed by a zero byte.
class Strings {
 public:
  Strings() = default;
  explicit Strings(const std::vector<std::string>& texts);
  Strings(std::initializer_list<const char*> texts);

  size_t size() const { return ends_.size(); }
  size_t bytes() const { return bytes_.size(); }
  std::string_view operator[](size_t i) const {
    const size_t begin = i == 0 ? 0 : ends_[i - 1];
    return {bytes_.data() + begin, ends_[i] - begin - 1};
  }
  // Returns the position of the new string.
  int32_t add(std::string_view text);

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.bytes_, self.ends_);
    archive.require(self.is_sound());
  }

 private:
  friend struct Format1;
  bool is_sound() const;

  std::string bytes_;
  std::vector<size_t> ends_;
};

// Only the array that goes with `type` is filled.
struct Column {
  std::string name;
  ColumnType type = ColumnType::real;
  Array<double> reals;      // real, date
  Array<int64_t> integers;  // integer
  Array<int32_t> codes;     // boolean (0 or 1); text and category (into `labels`)
  Strings labels;           // may repeat, and some may be unused
  // So many labels, at the start, spell numbers that the host gave as numbers. For reading only:
  // it is neither stored nor kept by take().
  size_t number_labels = 0;

  static Column of_reals(std::string name, Array<double> values);
  static Column of_integers(std::string name, Array<int64_t> values);
  static Column of_booleans(std::string name, Array<int32_t> values);
  static Column of_codes(std::string name, Array<int32_t> codes, Strings labels);
  // A text column; empty strings become missing.
  static Column of_texts(std::string name, const std::vector<std::string>& texts);

  bool has_reals() const { return type == ColumnType::real || type == ColumnType::date; }
  bool has_labels() const { return type == ColumnType::text || type == ColumnType::category; }
  size_t size() const;
  // Whether the host marked the cell missing. Words such as "NA" are for the schema to judge.
  bool is_null(size_t row) const;
  // The cell as text, the same for 7, 7.0 and "7"; TRUE or FALSE; a date as 2024-01-31; "" if null.
  std::string text(size_t row) const;
  // The cells at `rows`, with no label that they do not use.
  Column take(const Positions& rows, std::string new_name) const;
  // A column of this type with every cell missing.
  Column nulls(size_t count, std::string new_name) const;
  // Adds the cells of `other`. Columns of different types are joined as text.
  void append(const Column& other);

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.name, self.type, self.reals, self.integers, self.codes, self.labels);
    archive.require(self.is_sound());
  }
  bool is_sound() const;
};

struct Table {
  size_t rows = 0;
  std::vector<Column> columns;
  std::vector<int64_t> keys;  // the host's own row numbers; may be empty

  void add(Column column) { columns.push_back(std::move(column)); }
  // A measure of its memory, in which text counts by its length.
  size_t cells() const;
  // The first column of this name, or null.
  const Column* find(std::string_view name) const;
  // "row 12", as the host counts.
  std::string row_name(size_t row, int64_t first_row) const;
};

}  // namespace odx
