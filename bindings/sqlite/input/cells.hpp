// Converts between SQLite's cells, each of its own type, and the core's typed columns.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core.hpp"

namespace odx_sql {

// One value. It does not own its bytes.
struct Cell {
  enum class Kind : uint8_t { null, boolean, integer, real, text, blob };

  Kind kind = Kind::null;
  int64_t integer = 0;  // also of a boolean
  double real = 0;
  std::string_view bytes;

  static Cell of_boolean(bool value) { return {Kind::boolean, value ? 1 : 0, 0, {}}; }
  static Cell of_integer(int64_t value) { return {Kind::integer, value, 0, {}}; }
  static Cell of_real(double value) { return {Kind::real, 0, value, {}}; }
  static Cell of_text(std::string_view value) { return {Kind::text, 0, 0, value}; }
  static Cell of_blob(std::string_view value) { return {Kind::blob, 0, 0, value}; }

  bool is_null() const { return kind == Kind::null; }
  // 7 for 7 and 7.0; nothing for any other kind of cell, or past the range of an integer.
  std::optional<int64_t> whole_number() const;
  // Numbers are exact, and the same for 7 and 7.0. A short BLOB is as SQL's quote() gives it.
  void append_to(std::string& text) const;
  // Equal for two cells that the core takes for one id, such as 7, 7.0 and ' 7'. Empty for none.
  std::string id_key(Core& core) const;
};

// A column of a table that the core made.
class ResultColumn {
 public:
  // A column that the table lacks is null throughout.
  ResultColumn(const odx_table* table, size_t column);
  ResultColumn(const odx_table* table, const char* name)
      : ResultColumn(table, odx_table_find(table, name)) {}

  bool exists() const { return type_ != ODX_TYPE_NONE; }
  const char* name() const { return odx_table_name(table_, column_); }
  Cell operator[](size_t row) const;

 private:
  const odx_table* table_;
  size_t column_;
  odx_type type_;
  const double* reals_;
  const int64_t* integers_;
  const int32_t* codes_;
};

inline Cell ResultColumn::operator[](size_t row) const {
  switch (type_) {
    case ODX_TYPE_REAL:
    case ODX_TYPE_DATE:
      return std::isnan(reals_[row]) ? Cell() : Cell::of_real(reals_[row]);
    case ODX_TYPE_INTEGER:
      return integers_[row] == ODX_MISSING_INTEGER ? Cell() : Cell::of_integer(integers_[row]);
    case ODX_TYPE_BOOLEAN:
      return codes_[row] == ODX_MISSING_CODE ? Cell() : Cell::of_boolean(codes_[row] != 0);
    default:
      const char* text = odx_table_text(table_, column_, row);
      return text == nullptr ? Cell() : Cell::of_text(text);
  }
}

// A column on its way to the core.
class InputColumn {
 public:
  explicit InputColumn(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  size_t size() const { return kinds_.size(); }
  size_t bytes() const { return values_.size() * sizeof(Value) + texts_.size(); }
  void reserve(size_t rows) {
    kinds_.reserve(rows);
    values_.reserve(rows);
  }
  void add(const Cell& cell);
  // As it was added, but a BLOB is now text.
  Cell operator[](size_t row) const;
  // As the one type that holds every cell exactly, or else as numbers among texts.
  void add_to(Core& core, odx_table* table) const;

 private:
  union Value {
    int64_t integer;
    double real;
    size_t offset;  // into texts_
  };

  bool has(Cell::Kind kind) const { return (seen_ & (1U << static_cast<unsigned>(kind))) != 0; }
  template <class Number>
  std::vector<Number> numbers(Number missing) const;
  void add_as_text(Core& core, odx_table* table) const;

  std::string name_;
  std::vector<Cell::Kind> kinds_;
  std::vector<Value> values_;
  std::string texts_;  // each followed by a zero byte
  unsigned seen_ = 0;  // a bit for each kind
  bool fits_reals_ = true;
  bool fits_integers_ = true;
};

struct Rows {
  std::vector<InputColumn> columns;
  // Each row's rowid or, where there is none, its place in the source, from 1.
  std::vector<int64_t> keys;

  size_t size() const { return keys.size(); }
  size_t bytes() const;
  // The first column of this name, or null.
  const InputColumn* find(std::string_view name) const;
  Rows part(size_t begin, size_t end) const;
  // Uses the columns up one by one, so that a large table is never held twice.
  Owned<odx_table> into_table(Core& core);
};

}  // namespace odx_sql
