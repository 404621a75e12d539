// What the extension keeps for one connection between calls: loaded models and prepared statements.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "functions/rowid_guard.hpp"
#include "store/loaded_model.hpp"
#include "store/patient_cache.hpp"

namespace odx_sql {

// The table of a scalar function's row. With no name, the one that the model was fitted on.
struct RowAddress {
  std::optional<std::string_view> table;
  int64_t rowid = 0;
};

class Connection {
 public:
  explicit Connection(sqlite3* db) : db_(db), rowid_guard_(db) {}

  sqlite3* db() const { return db_; }
  // Its long calls stop when the connection is interrupted.
  Core core();
  RowidGuard& rowid_guard() { return rowid_guard_; }

  // The model that the database holds under this name now.
  std::shared_ptr<LoadedModel> model(std::string_view name);
  void remember(std::string_view name, std::shared_ptr<LoadedModel> model);
  void forget(std::string_view name);

  // The row as it is now, and the reader of its table.
  std::pair<Rows, std::shared_ptr<SourceReader>> read_row(const LoadedModel& model,
                                                          const RowAddress& address);
  // The one that the statement holds, or else an earlier statement's if the data are as they were.
  // A row of the table must just have been read, which brings the data's version up to date.
  PatientCache& patients(Core& core, const LoadedModel& model, const Source& source,
                         HeldCaches& held);

  // Runs the work of a call from SQLite, and turns what it throws into a failure to report.
  template <class Work, class Report>
  void guard(const Work& work, const Report& report) noexcept {
    try {
      enter();
      const OnExit visit([this] { leave(); });
      work();
    } catch (const Error& error) {
      report(error.what(), harmless(error.code()));
    } catch (const std::bad_alloc&) {
      report("out of memory", harmless(SQLITE_NOMEM));
    } catch (const std::exception& error) {
      report(error.what(), SQLITE_INTERNAL);
    } catch (...) {
      report("an unknown failure in odx", SQLITE_INTERNAL);
    }
  }

  // A kept statement would make sqlite3_close fail, and the only word of a close that comes in
  // time is that virtual tables are disconnected. So statements are kept only while the table
  // odx_models is connected, which reports that here.
  void set_anchored(bool is_anchored);

 private:
  void enter();
  void leave();
  int harmless(int code) const;
  void poll();
  void drop_statements();
  std::optional<int64_t> stamp_of(std::string_view name);
  std::unique_ptr<SourceReader> open_reader(const LoadedModel& model, const RowAddress& address);

  sqlite3* db_;
  RowidGuard rowid_guard_;
  bool is_anchored_ = false;
  int depth_ = 0;  // a view that a call reads may call the extension in turn
  std::map<std::string, std::shared_ptr<LoadedModel>, std::less<>> models_;
  std::optional<Statement> poll_;
  std::optional<Statement> stamp_query_;
  // By the model's stamp and the table as the user named it.
  std::map<std::pair<int64_t, std::optional<std::string>>, std::shared_ptr<SourceReader>> readers_;
  HeldCaches patients_;  // the latest only
};

}  // namespace odx_sql
