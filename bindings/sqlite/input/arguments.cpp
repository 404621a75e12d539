#include "input/arguments.hpp"

#include <charconv>
#include <unordered_set>

namespace odx_sql {
namespace {

const char* kind_name(const Cell& cell) {
  if (cell.is_null()) return "NULL";
  return cell.kind == Cell::Kind::blob ? "a BLOB" : "a number";
}

}  // namespace

Arguments::Arguments(sqlite3* db, int count, sqlite3_value** values)
    : count_(static_cast<size_t>(count)), values_(values) {
  for (size_t i = 0; i < count_; ++i) {
    if (values[i] == nullptr || sqlite3_value_type(values[i]) != SQLITE_BLOB) continue;
    // It does not compile on a release that has no JSONB.
    auto json = Statement::attempt(db, "SELECT json(?1) WHERE json_valid(?1, 8)");
    if (json && json->bind(1, cell_of(values[i])).step()) {
      const std::string_view text = (*json)[0].bytes;
      if (text.find_first_of("{[") == 0) json_.emplace(i, text);
    }
  }
}

Cell Arguments::operator[](size_t i) const {
  if (const auto json = json_.find(i); json != json_.end()) return Cell::of_text(json->second);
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
  return JsonObject(optional_text(i, "the options").value_or(""));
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

std::optional<int64_t> integer_of(sqlite3_value* value) {
  if (sqlite3_value_type(value) != SQLITE_TEXT) return cell_of(value).whole_number();
  // sqlite3_value_numeric_type changes its argument, and crashes on a copy in 3.52 and 3.53.
  std::string_view text = cell_of(value).bytes;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\n\r+")));
  text = text.substr(0, text.find_last_not_of(" \t\n\r") + 1);
  const size_t last = text.find_last_not_of('0');
  if (last != std::string_view::npos && text[last] == '.') text = text.substr(0, last);
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), integer);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return integer;
}

std::optional<int64_t> only_equal_integer(sqlite3_value* value) {
  if (const auto integer = integer_of(value)) return integer;
  if (sqlite3_value_type(value) != SQLITE_TEXT) return std::nullopt;
  return Cell::of_real(sqlite3_value_double(value)).whole_number();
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
