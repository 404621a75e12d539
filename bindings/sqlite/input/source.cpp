#include "input/source.hpp"

#include <algorithm>

#include "functions/program.hpp"

namespace odx_sql {
namespace {

const std::string* find_name(const std::vector<std::string>& names, std::string_view name) {
  const auto found = std::find_if(names.begin(), names.end(), [&](const std::string& other) {
    return is_same_name(other, name);
  });
  return found == names.end() ? nullptr : &*found;
}

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80U; });
}

// Whether a statement that writes is under way.
bool is_writing(sqlite3* db) {
  const std::vector<sqlite3_stmt*> running = running_statements(db);
  return std::any_of(running.begin(), running.end(),
                     [](sqlite3_stmt* at) { return sqlite3_stmt_readonly(at) == 0; });
}

// A quoted name that matches no column would be read as a string, unless it is qualified.
std::string column_sql(std::string_view name) { return "t." + identifier(name); }

std::string rowid_alias(sqlite3* db, const Source& source) {
  for (const char* alias : {"rowid", "_rowid_", "oid"}) {
    if (find_name(source.columns, alias) != nullptr) continue;
    const std::string sql = "SELECT " + column_sql(alias) + " FROM " + source.name.sql() + " t";
    return Statement::attempt(db, sql) ? alias : "";
  }
  return "";
}

}  // namespace

std::vector<std::string> schema_names(sqlite3* db) {
  std::vector<std::string> names;
  Statement list(db, "PRAGMA database_list");
  while (list.step()) {
    const std::string_view name = list[1].bytes;
    names.emplace(name == "temp" ? names.begin() : names.end(), name);
  }
  return names;
}

std::optional<Source> Source::find(sqlite3* db, const SourceName& name) {
  auto entry =
      Statement::attempt(db, "SELECT name, type = 'table' FROM " + identifier(name.schema) +
                                 ".sqlite_master WHERE name = ?1 COLLATE NOCASE"
                                 " AND type IN ('table', 'view')");
  if (!entry || !entry->bind(1, Cell::of_text(name.table)).step()) return std::nullopt;
  Source source{{name.schema, std::string((*entry)[0].bytes)}, {}, {}};
  // The names of a result's columns would depend on PRAGMA full_column_names.
  Statement columns(db, "PRAGMA " + identifier(name.schema) + ".table_xinfo(" +
                            identifier(source.name.table) + ")");
  while (columns.step()) {
    const bool is_hidden = columns[6].integer == 1;
    if (!is_hidden) source.columns.emplace_back(columns[1].bytes);
  }
  if ((*entry)[1].integer != 0) source.rowid = rowid_alias(db, source);
  return source;
}

Source Source::resolve(sqlite3* db, std::string_view text) {
  const std::vector<std::string> schemas = schema_names(db);
  for (const std::string& schema : schemas) {
    if (auto source = find(db, {schema, std::string(text)})) return *source;
  }
  for (const std::string& schema : schemas) {
    if (!is_same_name(text.substr(0, schema.size() + 1), schema + ".")) continue;
    if (auto source = find(db, {schema, std::string(text.substr(schema.size() + 1))}))
      return *source;
  }
  throw Error("there is no table or view named " + mention(text) +
              "; give a bare name, such as 'patients' or 'archive.patients', and make a view for a"
              " query");
}

bool Source::hides_rowid() const { return has_rowids() && rowid != "rowid"; }

void Source::require_rowids() const {
  if (has_rowids()) return;
  throw Error(mention(name.shown()) +
              " has no rowids, as a view or a WITHOUT ROWID table has none; use a table function"
              " such as odx_scores, and choose rows by their id");
}

SourceReader::SourceReader(sqlite3* db, Source source, const Wanted& wanted)
    : db_(db), source_(std::move(source)) {
  select_ = "SELECT " + (source_.has_rowids() ? column_sql(source_.rowid) : "NULL");
  choose_columns(wanted);
  select_ += " FROM " + source_.name.sql() + " t";
}

// SQL's names match in either case, so a wanted column takes the model's spelling. When one is
// absent, the core gets them all: it may know it under another heading, or say what is wrong.
// `wanted` comes from JSON, which cannot hold a heading that is not UTF-8, so any that may be such
// is read too.
void SourceReader::choose_columns(const Wanted& wanted) {
  const auto is_present = [&](const std::string& name) {
    return find_name(source_.columns, name) != nullptr;
  };
  const bool are_enough = !wanted.empty() && std::all_of(wanted.begin(), wanted.end(), is_present);
  for (const std::string& column : source_.columns) {
    const std::string* name = find_name(wanted, column);
    if (name == nullptr && are_enough && is_ascii(column)) continue;
    names_.push_back(name == nullptr ? column : *name);
    select_ += ", " + column_sql(column);
  }
}

Rows SourceReader::empty_rows(size_t capacity) const {
  Rows rows;
  rows.columns.reserve(names_.size());
  for (const std::string& name : names_) rows.columns.emplace_back(name).reserve(capacity);
  return rows;
}

size_t SourceReader::count() const {
  Statement count(db_, "SELECT count(*) FROM " + source_.name.sql());
  count.step();
  return static_cast<size_t>(count[0].integer);
}

// SQLite cannot see that INSERT INTO t SELECT ... FROM odx_scores('m', 't') reads what it writes,
// so the scan must keep clear of rows that are added meanwhile, or it might never end.
Statement SourceReader::prepare_scan() const {
  if (source_.has_rowids()) {
    const std::string rowid = column_sql(source_.rowid);
    return {db_, select_ + " WHERE " + rowid + " <= (SELECT max(" + rowid + ") FROM " +
                     source_.name.sql() + " t) ORDER BY " + rowid};
  }
  if (is_writing(db_)) {
    return {db_, "WITH odx_copy AS MATERIALIZED (" + select_ + ") SELECT * FROM odx_copy"};
  }
  return {db_, select_};
}

bool SourceReader::next() {
  if (!scan_) scan_ = prepare_scan();
  at_end_ = at_end_ || !scan_->step();
  ++place_;
  return !at_end_;
}

void SourceReader::rewind() {
  if (scan_) scan_->reset();
  place_ = 0;
  at_end_ = false;
}

void SourceReader::add_cells(const Statement& statement, int64_t key, Rows& rows) const {
  rows.keys.push_back(key);
  for (size_t column = 0; column < names_.size(); ++column) {
    rows.columns[column].add(statement[column + 1]);
  }
}

void SourceReader::add_current(Rows& rows) const {
  add_cells(*scan_, source_.has_rowids() ? (*scan_)[0].integer : place_, rows);
}

bool SourceReader::add_row(int64_t rowid, Rows& rows) {
  if (!lookup_) {
    source_.require_rowids();
    lookup_.emplace(db_, select_ + " WHERE " + column_sql(source_.rowid) + " = ?1");
  }
  const OnExit reset([&] { lookup_->reset(); });
  if (!lookup_->bind(1, Cell::of_integer(rowid)).step()) return false;
  add_cells(*lookup_, rowid, rows);
  return true;
}

std::vector<size_t> SourceReader::add_rows(const std::vector<int64_t>& rowids, Rows& rows) {
  if (!range_) {
    const std::string rowid = column_sql(source_.rowid);
    range_.emplace(db_, select_ + " WHERE " + rowid + " BETWEEN ?1 AND ?2 ORDER BY " + rowid);
  }
  const OnExit reset([&] { range_->reset(); });
  range_->bind(1, Cell::of_integer(rowids.front())).bind(2, Cell::of_integer(rowids.back()));
  std::vector<size_t> found;
  for (size_t next = 0; range_->step();) {
    const int64_t rowid = (*range_)[0].integer;
    while (next + 1 < rowids.size() && rowids[next] < rowid) ++next;
    if (rowids[next] != rowid) continue;
    add_cells(*range_, rowid, rows);
    found.push_back(next);
  }
  return found;
}

// Where a column is named rowid, nothing says which of the two the user's query passed. The first
// test spares the scan when they agree.
bool SourceReader::could_mean_another_row(int64_t rowid) const {
  const std::string matches =
      "EXISTS (SELECT 1 FROM " + source_.name.sql() + " t WHERE t.rowid + 0 = ?1";
  Statement doubt(db_, "SELECT 1 WHERE CASE WHEN " + matches + " AND " + column_sql(source_.rowid) +
                           " = ?1) THEN 0 ELSE " + matches + ") END");
  return doubt.bind(1, Cell::of_integer(rowid)).step();
}

void SourceReader::add_named_row(int64_t rowid, Rows& rows) {
  const auto table = [&] { return mention(source_.name.shown()); };
  if (source_.hides_rowid() && could_mean_another_row(rowid)) {
    throw Error(table() + " has a column of its own named rowid, so " + std::to_string(rowid) +
                " could mean either of two rows; rename the column with ALTER TABLE, or use a table"
                " function such as odx_scores");
  }
  if (!add_row(rowid, rows)) {
    throw Error(table() + " has no row with the rowid " + std::to_string(rowid));
  }
}

}  // namespace odx_sql
