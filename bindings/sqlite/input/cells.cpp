#include "input/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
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

std::optional<int64_t> Cell::whole_number() const {
  if (kind == Kind::integer) return integer;
  const bool is_whole = kind == Kind::real && real == std::trunc(real);
  if (!is_whole || real < -0x1p63 || real >= 0x1p63) return std::nullopt;
  return static_cast<int64_t>(real);
}

void Cell::append_to(std::string& text) const {
  // The core would read a text only as far as a zero byte.
  if (kind == Kind::text && bytes.find('\0') == std::string_view::npos) {
    text += bytes;
  } else if (kind == Kind::text || kind == Kind::blob) {
    append_blob(text, bytes);
  } else if (const auto whole = whole_number()) {
    append_number(text, *whole);
  } else if (kind == Kind::real) {
    append_number(text, real);
  } else if (kind == Kind::boolean) {
    text += integer != 0 ? "TRUE" : "FALSE";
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
  std::vector<const char*> cells(size(), nullptr);
  std::deque<std::string> spelt;
  for (size_t row = 0; row < size(); ++row) {
    if (kinds_[row] == Cell::Kind::text) {
      cells[row] = &texts_[values_[row].offset];
    } else if (const Cell cell = (*this)[row];
               cell.kind == Cell::Kind::real && !cell.whole_number()) {
      fractions[row] = cell.real;
    } else if (!cell.is_null()) {
      cell.append_to(spelt.emplace_back());
      cells[row] = spelt.back().c_str();
    }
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
