#include "input/input.hpp"

#include <algorithm>

#include "input/arguments.hpp"
#include "input/json_rows.hpp"

namespace odx_sql {
namespace {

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

Rows Input::read(const odx_scan& scan) {
  if (!reader_) return scan.from_start != 0 ? json_rows_ : Rows();
  if (scan.from_start != 0) reader_->rewind();
  Rows rows = reader_->empty_rows(scan.most_rows == SIZE_MAX ? 0 : scan.most_rows);
  const InputColumn* ids = scan.id_column != nullptr ? rows.find(scan.id_column) : nullptr;
  for (std::string id; rows.size() < scan.most_rows && reader_->next(); id.clear()) {
    if (ids != nullptr) reader_->cell(ids - rows.columns.data()).append_to(id);
    if (scan.takes == nullptr || scan.takes(&scan, ids != nullptr ? id.c_str() : nullptr) != 0)
      reader_->add_current(rows);
  }
  return rows;
}

// Counting a view would work it out twice.
Rows Input::all() { return read({has_rowids() ? row_count() : SIZE_MAX, 1, 0, nullptr, nullptr}); }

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

Rows Input::chosen(JsonObject& options) {
  SourceReader& reader = reader_with_rowids();
  Rows rows = reader.empty_rows();
  for (const int64_t rowid : chosen_rowids(options)) reader.add_named_row(rowid, rows);
  return rows;
}

Rows Input::row(int64_t rowid) {
  SourceReader& reader = reader_with_rowids();
  Rows rows = reader.empty_rows();
  reader.add_row(rowid, rows);
  return rows;
}

}  // namespace odx_sql
