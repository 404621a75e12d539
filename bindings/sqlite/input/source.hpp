// Finds the table or view that a user names, and reads its rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "statement.hpp"

namespace odx_sql {

struct SourceName {
  std::string schema;
  std::string table;

  // "patients", or "archive.patients" outside the main database.
  std::string shown() const { return schema == "main" ? table : schema + "." + table; }
  std::string sql() const { return identifier(schema) + "." + identifier(table); }
  bool is(const SourceName& other) const {
    return is_same_name(schema, other.schema) && is_same_name(table, other.table);
  }
  bool operator<(const SourceName& other) const {
    return schema != other.schema ? schema < other.schema : table < other.table;
  }
};

// In the order in which SQL searches them.
std::vector<std::string> schema_names(sqlite3* db);

struct Source {
  SourceName name;
  std::vector<std::string> columns;
  // Whichever of rowid, _rowid_ and oid no column has taken; empty if there are no rowids.
  std::string rowid;

  static std::optional<Source> find(sqlite3* db, const SourceName& name);
  // Looks where SQL would: in temp, main and the attached databases, then as schema.table.
  static Source resolve(sqlite3* db, std::string_view text);

  bool has_rowids() const { return !rowid.empty(); }
  // Whether `rowid` in a user's query means a column of their own.
  bool hides_rowid() const;
  // For a use that needs rowids: throws an error that says what to do instead.
  void require_rowids() const;
};

// The columns to read from a source. With none named, all are read.
using Wanted = std::vector<std::string>;

class SourceReader {
 public:
  SourceReader(sqlite3* db, Source source, const Wanted& wanted);

  const Source& source() const { return source_; }
  // No rows yet, but the columns that this reads.
  Rows empty_rows(size_t capacity = 1) const;
  size_t column_count() const { return names_.size(); }
  size_t count() const;

  // Moves to the next row of a scan, which is in rowid order if there are rowids.
  bool next();
  void rewind();
  // A cell of the row that the scan is at; `column` counts as in empty_rows().
  Cell cell(size_t column) const { return (*scan_)[column + 1]; }
  int64_t rowid() const { return (*scan_)[0].integer; }
  void add_current(Rows& rows) const;

  // Adds the row that has this rowid now, if any has.
  bool add_row(int64_t rowid, Rows& rows);
  // The same for ascending rowids, in one pass; gives the places among them of those it found.
  std::vector<size_t> add_rows(const std::vector<int64_t>& rowids, Rows& rows);
  // As add_row, for a rowid that the user gave: an error if it is absent or could mean another row.
  void add_named_row(int64_t rowid, Rows& rows);
  // Whether the schema has changed under the lookups, so that the columns must be found again.
  bool is_stale() const { return lookup_ && lookup_->is_stale(); }

 private:
  void choose_columns(const Wanted& wanted);
  Statement prepare_scan() const;
  void add_cells(const Statement& statement, int64_t key, Rows& rows) const;
  bool could_mean_another_row(int64_t rowid) const;

  sqlite3* db_;
  Source source_;
  std::vector<std::string> names_;  // as the core is to see them
  std::string select_;              // the rowid, then the cells
  std::optional<Statement> scan_;
  std::optional<Statement> lookup_;
  std::optional<Statement> range_;
  int64_t place_ = 0;
  bool at_end_ = false;
};

}  // namespace odx_sql
