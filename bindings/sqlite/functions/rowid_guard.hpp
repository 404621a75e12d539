// The short form odx_explain(model, rowid) reads the table that the model was fitted on. This
// refuses a rowid that came from elsewhere, which would explain another patient.
#pragma once

#include <map>
#include <memory>

#include "functions/provenance.hpp"

namespace odx_sql {

// The tables whose rowids a table function has given so far, by column.
using RowidTables = std::map<std::string_view, std::set<SourceName>>;

class RowidGuard {
 public:
  explicit RowidGuard(sqlite3* db) : db_(db) {}

  // For a call that has this many arguments. Throws an Error that gives the long form.
  void check(std::string_view model, const SourceName& fitted_on, size_t argument_count);
  // For a table function to fill in. It counts for as long as the function keeps it.
  std::shared_ptr<RowidTables> watch();
  void drop_statements() { readings_.clear(); }

 private:
  struct CallSite {
    size_t argument_count;
    std::optional<std::string> model;  // if it is a literal
    Provenance rowid;
  };
  struct Reading {
    std::vector<CallSite> calls;
    Statement schema_probe;  // goes stale when a database that the statement uses is altered
  };

  const std::vector<CallSite>& calls_in(std::string_view sql);
  Reading read(std::string_view sql) const;
  void check_rowid(const Provenance& rowid, const SourceName& fitted_on) const;

  sqlite3* db_;
  std::map<std::string, Reading, std::less<>> readings_;  // by the statement's text
  std::vector<std::weak_ptr<RowidTables>> watched_;
};

}  // namespace odx_sql
