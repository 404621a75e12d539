// A part of a table function's result, with its row numbers turned into rowids.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/stored_rowids.hpp"
#include "tables/verbs.hpp"

namespace odx_sql {

// What a page keeps of the new rows that it is about.
struct Origin {
  std::vector<int64_t> keys;
  bool keys_are_rowids = false;
  // The core gives a column one type, so a 7 among texts would come back as '7' in one part of a
  // table and as 7 in another.
  std::optional<InputColumn> ids;
};

// The lines whose cell in `column` has one of these keys, as Cell::id_key gives them.
struct Match {
  size_t column = 0;
  std::set<std::string> keys;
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
  // In order.
  std::vector<uint32_t> lines_with(const Match& match);

 private:
  enum class Meaning { plain, row, id, training_row, training_note, remark };

  Meaning meaning_of(std::string_view name, const ResultColumn& column) const;
  Cell training_note(size_t line, const Cell& own) const;
  size_t position(size_t line) const { return static_cast<size_t>(positions_[line].integer); }

  const Verb& verb_;
  Owned<odx_table> result_;
  size_t size_;
  std::optional<Origin> origin_;
  std::string remark_;
  mutable std::string note_;  // holds the last one that cell() joined
  StoredRowids* stored_;
  ResultColumn positions_;
  std::vector<std::pair<Meaning, ResultColumn>> columns_;
  // By column: each row's first line under its key, sorted.
  std::map<size_t, std::vector<std::pair<std::string, uint32_t>>> indexes_;
};

}  // namespace odx_sql
