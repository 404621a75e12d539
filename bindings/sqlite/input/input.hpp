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

  // The next rows, up to `limit` of a table's; none at the end.
  Rows next(size_t limit);
  void rewind();

  Rows all();
  // Every row. The option `rows` is turned from rowids into positions among them.
  Rows all(JsonObject& options);
  // Little more than the rows that the options `rows` and `id` choose, with `rows` turned into
  // positions among them. The core then makes the exact choice.
  Rows chosen(JsonObject& options, const std::optional<std::string>& id_column);
  // The row that has this rowid, or none.
  Rows row(int64_t rowid);

  struct Sample {
    Rows rows;
    size_t of = 0;  // rows in all
  };
  // Every row if memory allows, or else the same random rows each time.
  Sample sample();

 private:
  SourceReader& reader_with_rowids();

  std::optional<SourceReader> reader_;
  Rows json_rows_;
  bool at_end_ = false;  // of the JSON rows
};

// The numbers from `begin` up to `end`, as a JSON array.
std::string json_range(size_t begin, size_t end);

}  // namespace odx_sql
