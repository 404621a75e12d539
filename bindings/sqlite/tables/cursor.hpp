// Steps through a table function's result. On the inner side of a join SQLite starts it again for
// each outer row, so starting again is cheap.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tables/answer.hpp"

namespace odx_sql {

// What WHERE asks of a run. SQLite tests `row` again, but leaves the ids to the core's rule.
struct Filter {
  sqlite3_value* row = nullptr;
  std::optional<Match> ids;
};

class Cursor {
 public:
  Cursor(Connection& connection, const Verb& verb)
      : connection_(connection), verb_(verb), rowid_tables_(connection.rowid_guard().watch()) {}

  void start(const Call& call, Filter filter);
  void advance();
  bool at_end() const { return page_ == nullptr; }

  const Call& call() const { return call_; }
  // Tells this line from all others, also those of a call with other arguments.
  std::string identity() const { return call_hash_ + page_->identity(line()); }
  const Page& page() const { return *page_; }
  size_t line() const { return match_ ? lines_[at_] : at_; }

 private:
  bool enter(Page* page);
  void turn_page();
  Page* fetch_page();

  Connection& connection_;
  const Verb& verb_;
  Call call_;
  std::string call_hash_;
  std::shared_ptr<RowidTables> rowid_tables_;
  std::optional<Answer> answer_;

  // The pages so far, for the next run with the same arguments; only the last if there were too
  // many.
  std::vector<std::unique_ptr<Page>> kept_;
  size_t kept_cells_ = 0;
  size_t most_kept_cells_ = 0;
  bool has_dropped_pages_ = false;
  size_t next_page_ = 0;

  std::unique_ptr<Page> sought_;
  Page* page_ = nullptr;
  std::optional<Match> match_;
  std::vector<uint32_t> lines_;  // of the page, that match
  size_t at_ = 0;
  size_t count_ = 0;
};

}  // namespace odx_sql
