// One call of a table function: gives the core its rows, and takes the result a page at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "input/input.hpp"
#include "tables/page.hpp"

namespace odx_sql {

struct Call {
  std::optional<std::string> model;
  std::optional<std::string> source;
  std::optional<std::string> options;
  bool reads_note = true;  // whether the query uses that column

  bool operator==(const Call& other) const {
    return model == other.model && source == other.source && options == other.options &&
           reads_note == other.reads_note;
  }
};

class Answer {
 public:
  Answer(Connection& connection, const Verb& verb, const Call& call);

  // Null at the end.
  std::unique_ptr<Page> next();
  bool has_more() const { return cursor_ ? odx_cursor_at_end(cursor_.get()) == 0 : !at_end_; }
  void rewind();

  void add_rowid_tables(RowidTables& tables) const;

  // Whether seek() may be used. Where each costs a whole patient, many are dearer than all pages.
  bool can_seek() const {
    constexpr size_t most_patients_sought = 16;
    if (needs_whole_patients() && seeks_ >= most_patients_sought) return false;
    return verb_.reading == Reading::by_row && !options_.has("rows") && !options_.has("id") &&
           (!input_ || input_->has_rowids());
  }
  // The lines that next() gives for this rowid, for the price of one row. Null if there are none.
  std::unique_ptr<Page> seek(int64_t rowid);

 private:
  // Even without history, a row is a duplicate only beside its patient's others.
  bool needs_whole_patients() const {
    return model_ && (model_->needs_whole_patients || (model_->id && verb_.call == odx_cells));
  }
  Owned<odx_cursor> open_cursor(const JsonObject& options);
  Owned<odx_table> table_of(Rows rows);
  Owned<odx_table> scan(const odx_scan& asked);
  std::unique_ptr<Page> whole();
  std::unique_ptr<Page> answer_chosen(Rows rows);
  std::unique_ptr<Page> run(const odx_table* rows, const JsonObject& options);
  std::unique_ptr<Page> page(Owned<odx_table> result);

  Connection& connection_;
  const Verb& verb_;
  Core core_;
  Core builder_;  // of the parts that a call of `core_` asks for
  std::optional<std::string> source_;
  JsonObject options_;
  std::shared_ptr<LoadedModel> model_;  // null for a verb that takes none
  std::optional<StoredRowids> stored_;
  std::optional<Input> input_;
  std::optional<Origin> origin_;  // of the new rows that the next page is about
  Owned<odx_cursor> cursor_;
  HeldCaches patients_;
  size_t seeks_ = 0;
  bool at_end_ = false;
};

}  // namespace odx_sql
