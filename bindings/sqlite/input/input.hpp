// The rows that a `source` argument stands for: a table, a view, or rows written as JSON.
#pragma once

#include <optional>
#include <string>

#include "input/json_object.hpp"
#include "input/source.hpp"

namespace odx_sql {

class Input {
 public:
  Input(sqlite3* db, std::string_view source, const Wanted& wanted);

  // Null for JSON.
  const Source* source() const { return reader_ ? &reader_->source() : nullptr; }
  bool has_rowids() const { return reader_ && reader_->source().has_rowids(); }

  size_t row_count() const { return reader_ ? reader_->count() : json_rows_.size(); }
  size_t column_count() const {
    return reader_ ? reader_->column_count() : json_rows_.columns.size();
  }

  // What a cursor of the core asks for. JSON rows, which are in memory already, come all at once.
  Rows read(const odx_scan& scan);
  Rows all();
  // Every row. The option `rows` is turned from rowids into positions among them.
  Rows all(JsonObject& options);
  // The rows that the option `rows` names.
  Rows chosen(JsonObject& options);
  // The row that has this rowid, or none.
  Rows row(int64_t rowid);

  SourceReader& reader_with_rowids();

 private:
  std::optional<SourceReader> reader_;
  Rows json_rows_;
};

}  // namespace odx_sql
