#include "input/input.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <unordered_set>

#include "input/arguments.hpp"
#include "input/json_rows.hpp"

namespace odx_sql {
namespace {

constexpr size_t every_row = std::numeric_limits<size_t>::max();
constexpr size_t most_sample_cells = size_t{1} << 21U;

// `id` is the name of an option, and of many a column.
void refuse_misplaced_options(const Rows& rows, const Wanted& wanted) {
  const auto is_given = [&](const std::string& name) {
    return name != "id" && rows.find(name) != nullptr;
  };
  if (rows.size() != 1 || wanted.empty() || std::any_of(wanted.begin(), wanted.end(), is_given))
    return;
  throw Error(
      "the JSON row has none of the model's columns, such as " + mention(wanted.back()) +
      "; if it is the options, they go after the table, which is NULL for the training rows");
}

}  // namespace

Input::Input(sqlite3* db, std::string_view source, const Wanted& wanted) {
  if (is_json_rows(source)) {
    json_rows_ = parse_json_rows(source, wanted);
    refuse_misplaced_options(json_rows_, wanted);
  } else {
    reader_.emplace(db, Source::resolve(db, source), wanted);
  }
}

SourceReader& Input::reader_with_rowids() {
  if (!reader_) throw Error("the option rows takes rowids, which JSON rows do not have");
  reader_->source().require_rowids();
  return *reader_;
}

Rows Input::next(size_t limit) {
  if (!reader_) return std::exchange(at_end_, true) ? Rows() : json_rows_;
  const bool is_part = limit != every_row;
  // Counting a view would work it out twice.
  Rows rows = reader_->empty_rows(is_part ? limit : has_rowids() ? reader_->count() : 0);
  while (rows.size() < limit && reader_->next()) reader_->add_current(rows);
  return rows;
}

void Input::rewind() {
  if (reader_) reader_->rewind();
  at_end_ = false;
}

Rows Input::all() {
  rewind();
  return next(every_row);
}

Rows Input::all(JsonObject& options) {
  if (!options.has("rows")) return all();
  SourceReader& reader = reader_with_rowids();
  Rows rows = all();
  Rows named = reader.empty_rows();
  std::vector<int64_t> positions;
  for (const int64_t rowid : chosen_rowids(options)) {
    reader.add_named_row(rowid, named);
    const auto found = std::lower_bound(rows.keys.begin(), rows.keys.end(), rowid);
    if (found != rows.keys.end() && *found == rowid) positions.push_back(found - rows.keys.begin());
  }
  options.set("rows", json_of(positions));
  return rows;
}

Rows Input::chosen(JsonObject& options, const std::optional<std::string>& id_column) {
  if (!reader_) return all(options);
  Rows rows = reader_->empty_rows();
  if (options.has("rows")) {
    SourceReader& reader = reader_with_rowids();
    for (const int64_t rowid : chosen_rowids(options)) reader.add_named_row(rowid, rows);
    options.set("rows", json_range(0, rows.size()));
    return rows;
  }
  const InputColumn* id = id_column ? rows.find(*id_column) : nullptr;
  if (id == nullptr || !options.has("id")) return all(options);

  Core core;
  std::unordered_set<std::string> keys;
  for (const std::string& text : options.texts("id")) keys.insert(Cell::of_text(text).id_key(core));
  const auto column = static_cast<size_t>(id - rows.columns.data());
  rewind();
  while (reader_->next()) {
    if (keys.count(reader_->cell(column).id_key(core)) != 0) reader_->add_current(rows);
  }
  return rows;
}

Rows Input::row(int64_t rowid) {
  SourceReader& reader = reader_with_rowids();
  Rows rows = reader.empty_rows();
  reader.add_row(rowid, rows);
  return rows;
}

// Knuth's selection sampling. Every n-th row would not do: tables often repeat in a pattern.
Input::Sample Input::sample() {
  if (!reader_) return {json_rows_, json_rows_.size()};
  const size_t count = reader_->count();
  const size_t size = std::min(count, most_sample_cells / reader_->column_count());
  Sample sample{reader_->empty_rows(size), count};
  std::mt19937_64 random;
  rewind();
  for (size_t left = sample.of; left > 0 && reader_->next(); --left) {
    if (size == count || random() % left < size - sample.rows.size())
      reader_->add_current(sample.rows);
  }
  rewind();
  return sample;
}

std::string json_range(size_t begin, size_t end) {
  std::vector<int64_t> numbers(end - begin);
  std::iota(numbers.begin(), numbers.end(), static_cast<int64_t>(begin));
  return json_of(numbers);
}

}  // namespace odx_sql
