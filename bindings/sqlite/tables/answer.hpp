// One call of a table function: works its result out a page at a time.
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
  bool has_more() const { return !at_end_; }
  void rewind();

  void add_rowid_tables(RowidTables& tables) const;

  // Whether seek() may be used.
  bool can_seek() const { return is_in_parts() && (!input_ || input_->has_rowids()); }
  // The lines that next() gives for this rowid, for the price of one row. Null if there are none.
  std::unique_ptr<Page> seek(int64_t rowid);

 private:
  bool is_in_parts() const;
  std::unique_ptr<Page> next_part();
  std::unique_ptr<Page> whole();
  std::unique_ptr<Page> of_training_rows(const JsonObject& options);
  std::unique_ptr<Page> of_new_rows(Rows rows, JsonObject options);
  Owned<odx_table> run(const odx_table* rows, const JsonObject& options);
  Owned<odx_table> run_on_part(const odx_table* rows, JsonObject options);
  std::vector<std::string> changed_columns();
  std::unique_ptr<Page> page(Owned<odx_table> result, std::optional<Origin> origin,
                             const std::string& remark = "");

  Connection& connection_;
  const Verb& verb_;
  Core core_;
  std::optional<std::string> source_;
  JsonObject options_;
  std::shared_ptr<LoadedModel> model_;  // null for a verb that takes none
  std::optional<StoredRowids> stored_;
  std::optional<Input> input_;
  std::optional<std::vector<std::string>> changed_;  // found when a part first needs it
  size_t done_ = 0;                                  // rows so far
  size_t part_size_ = 0;
  bool at_end_ = false;
};

}  // namespace odx_sql
