// Keeps models in the table main.odx_store, whose layout docs/sql.md gives.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/json_object.hpp"
#include "input/source.hpp"

namespace odx_sql {

// What is known of a stored model without loading it.
struct Header {
  std::optional<SourceName> source;  // the table or view that it was fitted on
  JsonObject summary;                // as odx_describe gives it

  static Header parse(std::string_view json, std::string_view model);
  std::string dump() const;
};

// The rows that hold one model.
struct Entry {
  std::optional<int64_t> stamp;  // random, and new with each write; nothing if there is no model
  std::string header;
  int64_t last_part = 0;

  static Entry read(sqlite3* db, std::string_view model);
};

// One model's header and bytes, read by one statement so that they belong together.
class StoredBytes {
 public:
  // Throws if there is no such model.
  StoredBytes(sqlite3* db, std::string_view model);

  int64_t stamp() const { return stamp_; }
  const Header& header() const { return header_; }
  // Empty at the end.
  std::string_view next_piece();

 private:
  std::optional<Statement> parts_;
  int64_t stamp_ = 0;
  Header header_;
};

// Gives the stamp of the model ?1. Nothing if no model was ever stored.
std::optional<Statement> prepare_stamp_query(sqlite3* db);

// Each model's name and header, by name.
std::vector<std::pair<std::string, std::string>> list_models(sqlite3* db);

// So that nobody waits for a fit that cannot be stored.
void require_writable(sqlite3* db);

// Cuts a model's bytes into parts.
class Parts {
 public:
  explicit Parts(sqlite3* db);
  void add(std::string_view bytes);
  const std::vector<std::string>& all() const { return parts_; }

 private:
  size_t part_size_;
  std::vector<std::string> parts_;
};

// Writes a model in one statement, so wholly or not at all, and returns its stamp. Fails if the
// store no longer holds `earlier` under this name.
int64_t publish(sqlite3* db, std::string_view model, const Header& header, const Parts& parts,
                const Entry& earlier);

[[noreturn]] void refuse_lost_update(std::string_view model);

// Whether there was such a model.
bool drop(sqlite3* db, std::string_view model);

}  // namespace odx_sql
