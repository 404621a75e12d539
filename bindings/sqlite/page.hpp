// A part of a table function's result, with its row numbers turned into rowids.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stored_rowids.hpp"
#include "verbs.hpp"

namespace odx_sql {

// What a page keeps of the new rows that it is about.
struct Origin {
  std::vector<int64_t> keys;
  bool keys_are_rowids = false;
  // The core gives a column one type, so a 7 among texts would come back as '7' in one part of a
  // table and as 7 in another.
  std::optional<InputColumn> ids;
};

class Page {
 public:
  // With no origin, `row` counts among the training rows. `remark` fills a column `note` that the
  // result lacks. `stored` must outlive the page.
  Page(const Verb& verb, Owned<odx_table> result, std::optional<Origin> origin, std::string remark,
       StoredRowids* stored);

  const odx_table* result() const { return result_.get(); }
  size_t size() const { return size_; }
  size_t cells() const { return size_ * odx_table_column_count(result()); }

  // `column` counts among the verb's.
  Cell cell(size_t line, size_t column) const;
  // The columns that the verb does not declare, as a JSON object.
  std::string more(size_t line) const;
  // Tells this line from all others of the call, whichever page it is on.
  std::string identity(size_t line) const;
  // In order, the lines whose cell in `column` has this loose hash.
  std::vector<uint32_t> lines_like(size_t column, size_t hash);

 private:
  enum class Meaning { plain, row, id, training_row, remark };

  Meaning meaning_of(std::string_view name, const ResultColumn& column) const;
  size_t position(size_t line) const { return static_cast<size_t>(positions_[line].integer); }

  const Verb& verb_;
  Owned<odx_table> result_;
  size_t size_;
  std::optional<Origin> origin_;
  std::string remark_;
  StoredRowids* stored_;
  ResultColumn positions_;
  std::vector<std::pair<Meaning, ResultColumn>> columns_;
  std::map<size_t, std::vector<std::pair<size_t, uint32_t>>> indexes_;  // by column: hash and line
};

}  // namespace odx_sql
