#include "input/json_rows.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <unordered_map>

namespace odx_sql {
namespace {

// Rows that share no keys would otherwise need memory in the square of the text's length.
constexpr size_t most_json_cells = size_t{1} << 24U;

class RowCollector final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit RowCollector(const Wanted& wanted) : wanted_(wanted) {}

  Rows finish() {
    for (InputColumn& column : rows_.columns) pad(column, rows_.size());
    // The core may find an absent column under another key, such as "hgb" for "hgb ".
    const auto is_absent = [&](const std::string& name) { return places_.count(name) == 0; };
    if (!other_gap_.empty() && std::any_of(wanted_.begin(), wanted_.end(), is_absent))
      throw Error(other_gap_);
    return std::move(rows_);
  }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(Cell::of_boolean(value)); }
  bool number_integer(int64_t value) override { return add(Cell::of_integer(value)); }
  bool number_unsigned(uint64_t value) override {
    if (value > std::numeric_limits<int64_t>::max())
      return add(Cell::of_text(std::to_string(value)));
    return add(Cell::of_integer(static_cast<int64_t>(value)));
  }
  bool number_float(double value, const std::string& /*text*/) override {
    return add(Cell::of_real(value));
  }
  bool string(std::string& value) override { return add(Cell::of_text(value)); }
  bool binary(binary_t& /*value*/) override { return refuse(); }

  bool start_object(size_t /*size*/) override {
    if (in_row_) return refuse();
    in_row_ = true;
    rows_.keys.push_back(static_cast<int64_t>(rows_.size()) + 1);
    return true;
  }
  bool key(std::string& name) override {
    const auto known = places_.find(name);
    column_ = known == places_.end() ? place_new_key(name) : known->second;
    if (rows_.columns[column_].size() == rows_.size()) {
      throw Error("a JSON row has the key " + mention(name) + " twice");
    }
    return check_size();
  }
  bool end_object() override {
    in_row_ = false;
    return check_size();
  }
  bool start_array(size_t /*size*/) override {
    if (in_row_ || in_array_) return refuse();
    in_array_ = true;
    return true;
  }
  bool end_array() override { return true; }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    throw Error("the row is not valid JSON with finite numbers, near byte " +
                std::to_string(position) + "; build it with json_object('age', 61, ...)");
  }

 private:
  bool is_wanted(const std::string& name) const {
    return wanted_.empty() || std::find(wanted_.begin(), wanted_.end(), name) != wanted_.end();
  }
  // A model from R may have both `t` and `T`, so the exact spelling comes first.
  const std::string& column_name(const std::string& key) const {
    if (is_wanted(key)) return key;
    const auto alike = std::find_if(wanted_.begin(), wanted_.end(), [&](const std::string& name) {
      return is_same_name(name, key);
    });
    return alike == wanted_.end() ? key : *alike;
  }
  size_t place_new_key(const std::string& key) {
    const std::string& name = column_name(key);
    const size_t place = places_.try_emplace(name, rows_.columns.size()).first->second;
    if (place == rows_.columns.size()) rows_.columns.emplace_back(name);
    places_.try_emplace(key, place);
    return place;
  }
  static std::string describe_gap(const InputColumn& column) {
    return "JSON row " + std::to_string(column.size() + 1) + " has no key " +
           mention(column.name()) +
           ", which another row has; check its spelling, or give null for a missing value";
  }
  // A misspelt key must never pass for a missing value.
  void pad(InputColumn& column, size_t size) {
    if (column.size() >= size) return;
    if (is_wanted(column.name())) throw Error(describe_gap(column));
    if (other_gap_.empty()) other_gap_ = describe_gap(column);
    while (column.size() < size) column.add({});
  }
  bool add(const Cell& cell) {
    if (!in_row_) return refuse();
    pad(rows_.columns[column_], rows_.size() - 1);
    rows_.columns[column_].add(cell);
    return true;
  }
  bool check_size() const {
    if (rows_.size() * rows_.columns.size() <= most_json_cells) return true;
    throw Error("JSON rows may hold " + std::to_string(most_json_cells) +
                    " cells at most; put them in a table",
                SQLITE_TOOBIG);
  }
  bool refuse() const {
    if (!in_row_) throw Error("JSON rows must be an object, or an array of objects");
    throw Error("in a JSON row, " + mention(rows_.columns[column_].name()) +
                " must be a number, a text, true, false or null; if this is the options, they go"
                " after the rows, which may be NULL");
  }

  const Wanted& wanted_;
  Rows rows_;
  std::unordered_map<std::string, size_t> places_;
  std::string other_gap_;  // the first in a key that is not wanted
  size_t column_ = 0;
  bool in_row_ = false;
  bool in_array_ = false;
};

}  // namespace

bool is_json_rows(std::string_view text) {
  constexpr std::string_view blanks = " \t\n\r";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return false;
  if (text[first] != '[') return text[first] == '{';
  const size_t second = text.find_first_not_of(blanks, first + 1);
  return second != std::string_view::npos && (text[second] == '{' || text[second] == ']');
}

Rows parse_json_rows(std::string_view json, const Wanted& wanted) {
  RowCollector collector(wanted);
  nlohmann::json::sax_parse(json, &collector);
  return collector.finish();
}

}  // namespace odx_sql
