#include "input/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace odx_sql {
namespace {

constexpr int64_t largest_exact_integer = int64_t{1} << 53U;
constexpr size_t longest_spelt_blob = 64;

template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  text.append(digits.data(), static_cast<size_t>(end - digits.data()));
}

void append_real(std::string& text, double real) {
  if (std::abs(real) < 9e18 && real == std::trunc(real)) {
    append_number(text, static_cast<int64_t>(real));
  } else {
    append_number(text, real);
  }
}

// A scan or a recording becomes a short word that still tells it from others. The hash is FNV-1a,
// because a stored model may hold the word and must read it alike on any machine.
void append_blob(std::string& text, std::string_view bytes) {
  if (bytes.size() > longest_spelt_blob) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
    text += "BLOB#";
    append_number(text, hash);
    return;
  }
  constexpr std::string_view digits = "0123456789ABCDEF";
  text += "X'";
  for (const char byte : bytes) {
    text += digits[static_cast<unsigned char>(byte) / 16U];
    text += digits[static_cast<unsigned char>(byte) % 16U];
  }
  text += '\'';
}

}  // namespace

void Cell::append_to(std::string& text) const {
  switch (kind) {
    case Kind::null:
      break;
    case Kind::boolean:
      text += integer != 0 ? "TRUE" : "FALSE";
      break;
    case Kind::integer:
      append_number(text, integer);
      break;
    case Kind::real:
      append_real(text, real);
      break;
    case Kind::text:
      if (bytes.find('\0') == std::string_view::npos) {
        text += bytes;
        break;
      }
      // The core would read only as far as the zero byte.
      [[fallthrough]];
    case Kind::blob:
      append_blob(text, bytes);
      break;
  }
}

std::string Cell::id_key(Core& core) const {
  std::string text;
  append_to(text);
  return std::string(text_of(core.make<odx_buffer>(odx_id_key, text.c_str())));
}

ResultColumn::ResultColumn(const odx_table* table, size_t column)
    : table_(table),
      column_(column),
      type_(odx_table_type(table, column)),
      reals_(odx_table_reals(table, column)),
      integers_(odx_table_integers(table, column)),
      codes_(odx_table_codes(table, column)) {}

void InputColumn::add(const Cell& cell) {
  Cell::Kind kind = cell.kind;
  Value value{cell.integer};
  if (kind == Cell::Kind::real) {
    value.real = cell.real;
  } else if (kind == Cell::Kind::integer) {
    fits_reals_ &= cell.integer >= -largest_exact_integer && cell.integer <= largest_exact_integer;
    fits_integers_ &= cell.integer != ODX_MISSING_INTEGER;
  } else if (kind == Cell::Kind::text || kind == Cell::Kind::blob) {
    kind = Cell::Kind::text;
    value.offset = texts_.size();
    cell.append_to(texts_);
    texts_ += '\0';
  }
  seen_ |= 1U << static_cast<unsigned>(kind);
  kinds_.push_back(kind);
  values_.push_back(value);
}

Cell InputColumn::operator[](size_t row) const {
  if (kinds_[row] == Cell::Kind::real) return Cell::of_real(values_[row].real);
  if (kinds_[row] == Cell::Kind::text) return Cell::of_text(&texts_[values_[row].offset]);
  return {kinds_[row], values_[row].integer, 0, {}};
}

template <class Number>
std::vector<Number> InputColumn::numbers(Number missing) const {
  std::vector<Number> numbers(size(), missing);
  for (size_t row = 0; row < size(); ++row) {
    if (kinds_[row] == Cell::Kind::real) {
      numbers[row] = static_cast<Number>(values_[row].real);
    } else if (kinds_[row] != Cell::Kind::null) {
      numbers[row] = static_cast<Number>(values_[row].integer);
    }
  }
  return numbers;
}

void InputColumn::add_to(Core& core, odx_table* table) const {
  const bool has_numbers = has(Cell::Kind::integer) || has(Cell::Kind::real);
  const bool is_exact = has(Cell::Kind::real) ? fits_reals_ : fits_integers_;
  const char* name = name_.c_str();
  if (has(Cell::Kind::text) || !is_exact) {
    add_as_text(core, table);
  } else if (has(Cell::Kind::boolean) && !has_numbers) {
    core.call(odx_table_add_booleans, table, name, numbers<int32_t>(ODX_MISSING_CODE).data());
  } else if (has(Cell::Kind::integer) && !has(Cell::Kind::real)) {
    core.call(odx_table_add_integers, table, name, numbers<int64_t>(ODX_MISSING_INTEGER).data());
  } else {
    const double missing = std::numeric_limits<double>::quiet_NaN();
    core.call(odx_table_add_reals, table, name, numbers(missing).data());
  }
}

void InputColumn::add_as_text(Core& core, odx_table* table) const {
  // As text, 1.125 could be taken for 1125. A whole number reads the same everywhere.
  std::vector<double> fractions(size(), std::numeric_limits<double>::quiet_NaN());
  for (size_t row = 0; row < size(); ++row) {
    const bool is_real = kinds_[row] == Cell::Kind::real;
    if (is_real && values_[row].real != std::trunc(values_[row].real))
      fractions[row] = values_[row].real;
  }
  const auto is_number = [&](size_t row) {
    return kinds_[row] != Cell::Kind::text && kinds_[row] != Cell::Kind::null &&
           std::isnan(fractions[row]);
  };
  std::string spelt;
  for (size_t row = 0; row < size(); ++row) {
    if (!is_number(row)) continue;
    (*this)[row].append_to(spelt);
    spelt += '\0';
  }
  std::vector<const char*> cells(size(), nullptr);
  size_t next = 0;
  for (size_t row = 0; row < size(); ++row) {
    if (kinds_[row] == Cell::Kind::text) cells[row] = &texts_[values_[row].offset];
    if (!is_number(row)) continue;
    cells[row] = &spelt[next];
    next = spelt.find('\0', next) + 1;
  }
  core.call(odx_table_add_mixed, table, name_.c_str(), fractions.data(), cells.data());
}

size_t Rows::bytes() const {
  size_t total = 0;
  for (const InputColumn& column : columns) total += column.bytes();
  return total;
}

const InputColumn* Rows::find(std::string_view name) const {
  const auto found = std::find_if(columns.begin(), columns.end(),
                                  [&](const InputColumn& column) { return column.name() == name; });
  return found == columns.end() ? nullptr : &*found;
}

Rows Rows::part(size_t begin, size_t end) const {
  Rows part{{}, {keys.data() + begin, keys.data() + end}};
  for (const InputColumn& column : columns) {
    InputColumn& copy = part.columns.emplace_back(column.name());
    for (size_t row = begin; row < end; ++row) copy.add(column[row]);
  }
  return part;
}

Owned<odx_table> Rows::into_table(Core& core) {
  Owned<odx_table> table = core.make<odx_table>(odx_table_new, size());
  for (InputColumn& column : columns) InputColumn(std::move(column)).add_to(core, table.get());
  columns.clear();
  core.call(odx_table_set_keys, table.get(), keys.data());
  return table;
}

}  // namespace odx_sql
