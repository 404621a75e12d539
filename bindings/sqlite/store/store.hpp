// Keeps models in the table main.odx_store, whose layout docs/sql.md gives.
#pragma once

#include "store/loaded_model.hpp"

namespace odx_sql {

// What is known of a stored model without loading it.
struct Header {
  std::optional<SourceName> source;  // the table or view that it was fitted on
  JsonObject summary;                // as odx_describe gives it

  static Header parse(std::string_view json, std::string_view model);
};

// The rows that hold one model.
struct Entry {
  std::optional<int64_t> stamp;  // random, and new with each write; nothing if there is no model
  std::string header;
  int64_t last_part = 0;

  static Entry read(sqlite3* db, std::string_view model);
};

// Throws if there is no such model.
std::shared_ptr<LoadedModel> load(sqlite3* db, Core& core, std::string_view name);

// Gives the stamp of the model ?1. Nothing if no model was ever stored.
std::optional<Statement> prepare_stamp_query(sqlite3* db);

// Each model's name and header, by name.
std::vector<std::pair<std::string, std::string>> list_models(sqlite3* db);

// So that nobody waits for a fit that cannot be stored.
void require_writable(sqlite3* db);

// Writes a model in one statement, so wholly or not at all, and sets its stamp and size. Fails if
// the store no longer holds `earlier` under this name.
void publish(sqlite3* db, Core& core, std::string_view name, LoadedModel& model,
             const Entry& earlier);

[[noreturn]] void refuse_lost_update(std::string_view model);

// Whether there was such a model.
bool drop(sqlite3* db, std::string_view model);

}  // namespace odx_sql
