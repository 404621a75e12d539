#include "table/table.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "table/dates.hpp"

namespace odx {
namespace {

// Remembers the new code of each label, in a table as large as the labels only when that pays.
class Recoding {
 public:
  Recoding(size_t labels, size_t uses) : dense_(labels <= 16 * uses ? labels : 0, missing_code) {}
  int32_t& operator[](int32_t code) {
    return dense_.empty() ? sparse_.try_emplace(code, missing_code).first->second : dense_[code];
  }

 private:
  std::vector<int32_t> dense_;
  std::unordered_map<int32_t, int32_t> sparse_;
};

bool has_no_values(const Column& column) {
  return all_of(all_positions(column.size()), [&](uint32_t row) { return column.is_null(row); });
}

void append_nulls(Column& column, size_t count) {
  if (column.has_reals()) {
    column.reals.insert(column.reals.end(), count, missing_real);
  } else if (column.type == ColumnType::integer) {
    column.integers.insert(column.integers.end(), count, missing_integer);
  } else {
    column.codes.insert(column.codes.end(), count, missing_code);
  }
}

void append_as_text(Column& column, const Column& other) {
  for (size_t row = 0; row < other.size(); ++row) {
    column.codes.push_back(other.is_null(row) ? missing_code : column.labels.add(other.text(row)));
  }
}

bool holds_numbers(const Column& column) {
  return column.type == ColumnType::real || column.type == ColumnType::integer;
}

// Nothing if a double would round one of the integers.
std::optional<Array<double>> exact_reals(const Column& column) {
  constexpr int64_t largest_exact = int64_t{1} << 53;
  Array<double> reals = column.reals;
  for (const int64_t value : column.integers) {
    if (value != missing_integer && std::abs(value) > largest_exact) return std::nullopt;
    reals.push_back(value == missing_integer ? missing_real : static_cast<double>(value));
  }
  return reals;
}

}  // namespace

Strings::Strings(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) add(text);
}

Strings::Strings(std::initializer_list<const char*> texts) {
  for (const char* text : texts) add(text);
}

int32_t Strings::add(std::string_view text) {
  bytes_.append(text);
  bytes_.push_back('\0');
  ends_.push_back(bytes_.size());
  return static_cast<int32_t>(ends_.size() - 1);
}

bool Strings::is_sound() const {
  size_t begin = 0;
  for (const size_t end : ends_) {
    if (end <= begin || end > bytes_.size() || bytes_[end - 1] != '\0') return false;
    begin = end;
  }
  return begin == bytes_.size();
}

Column Column::of_reals(std::string name, Array<double> values) {
  return {std::move(name), ColumnType::real, std::move(values), {}, {}, {}};
}

Column Column::of_integers(std::string name, Array<int64_t> values) {
  return {std::move(name), ColumnType::integer, {}, std::move(values), {}, {}};
}

Column Column::of_booleans(std::string name, Array<int32_t> values) {
  return {std::move(name), ColumnType::boolean, {}, {}, std::move(values), {}};
}

Column Column::of_codes(std::string name, Array<int32_t> codes, Strings labels) {
  return {std::move(name), ColumnType::text, {}, {}, std::move(codes), std::move(labels)};
}

Column Column::of_texts(std::string name, const std::vector<std::string>& texts) {
  Column column = of_codes(std::move(name), {}, {});
  column.codes.reserve(texts.size());
  for (const std::string& text : texts) {
    column.codes.push_back(text.empty() ? missing_code : column.labels.add(text));
  }
  return column;
}

size_t Column::size() const { return reals.size() + integers.size() + codes.size(); }

bool Column::is_null(size_t row) const {
  if (has_reals()) return is_missing(reals[row]);
  return type == ColumnType::integer ? integers[row] == missing_integer : codes[row] < 0;
}

std::string Column::text(size_t row) const {
  if (is_null(row)) return "";
  switch (type) {
    case ColumnType::real:
      return exact_text(reals[row]);
    case ColumnType::date:
      return date_text(reals[row]);
    case ColumnType::integer:
      return std::to_string(integers[row]);
    case ColumnType::boolean:
      return codes[row] == 0 ? "FALSE" : "TRUE";
    default:
      return std::string(labels[codes[row]]);
  }
}

Column Column::take(const Positions& rows, std::string new_name) const {
  Column taken{std::move(new_name), type, {}, {}, {}, {}};
  if (has_reals()) {
    taken.reals = odx::take(reals, rows);
  } else if (type == ColumnType::integer) {
    taken.integers = odx::take(integers, rows);
  } else {
    taken.codes = odx::take(codes, rows);
  }
  if (has_labels()) {
    Recoding recoding(labels.size(), rows.size());
    for (int32_t& code : taken.codes) {
      if (code < 0) continue;
      int32_t& recoded = recoding[code];
      if (recoded < 0) recoded = taken.labels.add(labels[code]);
      code = recoded;
    }
  }
  return taken;
}

Column Column::nulls(size_t count, std::string new_name) const {
  Column column = take({}, std::move(new_name));
  append_nulls(column, count);
  return column;
}

void Column::append(const Column& other) {
  if (has_no_values(other)) return append_nulls(*this, other.size());
  if (type != other.type && has_no_values(*this)) {
    *this = other.nulls(size(), name);
  }
  if (has_labels()) return append_as_text(*this, other);
  if (type == other.type) {
    reals.insert(reals.end(), other.reals.begin(), other.reals.end());
    integers.insert(integers.end(), other.integers.begin(), other.integers.end());
    codes.insert(codes.end(), other.codes.begin(), other.codes.end());
    return;
  }
  if (holds_numbers(*this) && holds_numbers(other)) {
    auto joined = exact_reals(*this);
    const auto added = exact_reals(other);
    if (joined && added) {
      joined->insert(joined->end(), added->begin(), added->end());
      *this = of_reals(name, std::move(*joined));
      return;
    }
  }
  Column joined = of_codes(name, {}, {});
  append_as_text(joined, *this);
  append_as_text(joined, other);
  *this = std::move(joined);
}

bool Column::is_sound() const {
  if (type < ColumnType::real || type > ColumnType::date) return false;
  if (has_reals()) return reals.size() == size();
  if (type == ColumnType::integer) return integers.size() == size();
  const auto limit = static_cast<int64_t>(has_labels() ? labels.size() : 2);
  return codes.size() == size() &&
         all_of(codes, [limit](int32_t code) { return code >= missing_code && code < limit; });
}

size_t Table::cells() const {
  size_t bytes = 0;
  for (const Column& column : columns) bytes += column.labels.bytes();
  return rows * columns.size() + bytes / sizeof(double);
}

const Column* Table::find(std::string_view name) const {
  const auto found = std::find_if(columns.begin(), columns.end(),
                                  [name](const Column& column) { return column.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

std::string Table::row_name(size_t row, int64_t first_row) const {
  return concat("row ", keys.empty() ? static_cast<int64_t>(row) + first_row : keys[row]);
}

}  // namespace odx
