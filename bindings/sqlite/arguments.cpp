#include "arguments.hpp"

#include <cmath>
#include <new>
#include <unordered_set>

#include "error.hpp"

namespace odx_sql {
namespace {

const char* kind_name(const Cell& cell) {
  if (cell.is_null()) return "NULL";
  return cell.kind == Cell::Kind::blob ? "a BLOB" : "a number";
}

std::optional<int64_t> whole_number(const Cell& cell) {
  if (cell.kind == Cell::Kind::integer) return cell.integer;
  const bool is_whole = cell.kind == Cell::Kind::real && cell.real == std::trunc(cell.real);
  if (!is_whole || cell.real < -0x1p63 || cell.real >= 0x1p63) return std::nullopt;
  return static_cast<int64_t>(cell.real);
}

}  // namespace

Cell Arguments::operator[](size_t i) const {
  return i < count_ && values_[i] != nullptr ? cell_of(values_[i]) : Cell();
}

std::optional<std::string_view> Arguments::optional_text(size_t i, const char* what) const {
  if ((*this)[i].is_null()) return std::nullopt;
  return text(i, what);
}

std::string_view Arguments::text(size_t i, const char* what) const {
  const Cell cell = (*this)[i];
  if (cell.kind != Cell::Kind::text) {
    throw Error(std::string(what) + " must be a text, but it is " + kind_name(cell));
  }
  if (cell.bytes.find('\0') != std::string_view::npos) {
    throw Error(std::string(what) + " must not contain a zero byte");
  }
  return cell.bytes;
}

JsonObject Arguments::options(size_t i) const {
  return parse_options(optional_text(i, "the options"));
}

int64_t Arguments::rowid(size_t i) const {
  if ((*this)[i].is_null()) {
    throw Error(
        "the rowid is NULL, as it is for every row of a view; use the table functions odx_scores,"
        " odx_explanations and odx_cbr_classes, which read views too");
  }
  if (const auto rowid = integer_of(values_[i])) return *rowid;
  std::string given;
  (*this)[i].append_to(given);
  throw Error("a rowid must be a whole number, not " + mention(given));
}

JsonObject parse_options(std::optional<std::string_view> text) {
  return JsonObject::parse(text.value_or(""), "the options");
}

std::optional<int64_t> integer_of(sqlite3_value* value) {
  if (sqlite3_value_type(value) != SQLITE_TEXT) return whole_number(cell_of(value));
  // The conversion changes its argument, which the query may use again.
  sqlite3_value* copy = sqlite3_value_dup(value);
  if (copy == nullptr) throw std::bad_alloc();
  const bool is_number = sqlite3_value_numeric_type(copy) != SQLITE_TEXT;
  const auto integer = is_number ? whole_number(cell_of(copy)) : std::nullopt;
  sqlite3_value_free(copy);
  return integer;
}

std::vector<int64_t> chosen_rowids(const JsonObject& options) {
  std::vector<int64_t> rowids;
  std::unordered_set<int64_t> seen;
  for (const int64_t rowid : options.integers("rows")) {
    if (seen.insert(rowid).second) rowids.push_back(rowid);
  }
  return rowids;
}

}  // namespace odx_sql
