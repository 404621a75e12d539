#include "functions/rowid_guard.hpp"

namespace odx_sql {
namespace {

constexpr size_t most_readings = 256;

[[noreturn]] void refuse_rowid(const SourceName& fitted_on, const SourceName* taken_from) {
  const std::string table = mention((taken_from != nullptr ? *taken_from : fitted_on).shown());
  throw Error("odx_explain(model, rowid) reads " + mention(fitted_on.shown()) +
              ", on which the model was fitted, but " +
              (taken_from != nullptr ? "this rowid is from " + table
                                     : "odx cannot tell that this rowid is from there") +
              "; name the table that the rowid belongs to, as in odx_explain(model, " + table +
              ", rowid)");
}

}  // namespace

// Nothing says which of the running statements made the call, so each that could have must pass.
void RowidGuard::check(std::string_view model, const SourceName& fitted_on, size_t argument_count) {
  bool is_found = false;
  for (sqlite3_stmt* statement : running_statements(db_)) {
    for (const CallSite& call : calls_in(sqlite3_sql(statement))) {
      if (call.argument_count != argument_count || (call.model && *call.model != model)) continue;
      check_rowid(call.rowid, fitted_on);
      is_found = true;
    }
  }
  if (!is_found) refuse_rowid(fitted_on, nullptr);
}

void RowidGuard::check_rowid(const Provenance& rowid, const SourceName& fitted_on) const {
  const auto require_fitted = [&](const auto& tables) {
    for (const SourceName& table : tables) {
      if (!table.is(fitted_on)) refuse_rowid(fitted_on, &table);
    }
  };
  require_fitted(rowid.tables);
  for (const std::string_view column : rowid.results) {
    bool is_known = false;
    for (const auto& watched : watched_) {
      const auto tables = watched.lock();
      if (!tables || tables->count(column) == 0) continue;
      require_fitted(tables->at(column));
      is_known = true;
    }
    if (!is_known) refuse_rowid(fitted_on, nullptr);
  }
  if (rowid.has_unknown) refuse_rowid(fitted_on, nullptr);
}

std::shared_ptr<RowidTables> RowidGuard::watch() {
  const auto has_ended = [](const auto& watched) { return watched.expired(); };
  watched_.erase(std::remove_if(watched_.begin(), watched_.end(), has_ended), watched_.end());
  auto tables = std::make_shared<RowidTables>();
  watched_.push_back(tables);
  return tables;
}

const std::vector<RowidGuard::CallSite>& RowidGuard::calls_in(std::string_view sql) {
  if (const auto known = readings_.find(sql); known != readings_.end()) {
    if (known->second.schema_probe.still_holds()) return known->second.calls;
    readings_.erase(known);
  }
  if (readings_.size() == most_readings) readings_.clear();
  return readings_.emplace(sql, read(sql)).first->second.calls;
}

RowidGuard::Reading RowidGuard::read(std::string_view sql) const {
  std::vector<CallSite> calls;
  std::string probe = "SELECT 1 FROM main.sqlite_master WHERE 0";
  for (const Routine& routine : explain(db_, sql).value_or(Program())) {
    for (size_t address = 0; address < routine.size(); ++address) {
      const Instruction& at = routine[address];
      if (at.opcode == "Transaction" && at.p1 != 0) {
        probe += " UNION ALL SELECT 1 FROM " + identifier(schema_name(db_, at.p1)) +
                 ".sqlite_master WHERE 0";
      }
      if (!at.calls("odx_explain(2)") && !at.calls("odx_explain(3)")) continue;
      calls.push_back({at.calls("odx_explain(2)") ? 2U : 3U,
                       trace(db_, routine, address, at.p2).literal,
                       trace(db_, routine, address, at.p2 + 1)});
    }
  }
  return {std::move(calls), Statement(db_, probe)};
}

}  // namespace odx_sql
