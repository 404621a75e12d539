// A stored model in memory, with what the extension needs to know of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/json_object.hpp"
#include "input/source.hpp"

namespace odx_sql {

// The key and the fingerprint of each row of a table, or of each training row.
class Identities {
 public:
  Identities(Core& core, const odx_model* model, const odx_table* rows);

  // A model that was fitted in R has no keys. Its rows count from 1 here, as do the rowids of the
  // table to which R writes them; the fingerprint tells if that is so.
  int64_t key(size_t row) const {
    const Cell key = keys_[row];
    return key.is_null() ? static_cast<int64_t>(row) + 1 : key.integer;
  }
  int64_t fingerprint(size_t row) const { return fingerprints_[row].integer; }
  // Ascending. Retained cases come from other tables, so a key may repeat.
  std::vector<int64_t> rows_with_key(int64_t wanted);

 private:
  Owned<odx_table> table_;
  ResultColumn keys_;
  ResultColumn fingerprints_;
  std::vector<std::pair<int64_t, int64_t>> rows_by_key_;  // sorted; filled on first use
};

class LoadedModel {
 public:
  LoadedModel(Core& core, Owned<odx_model> model, std::optional<SourceName> fitted_on);

  const odx_model* get() const { return model_.get(); }
  Identities& identities(Core& core);

  std::optional<SourceName> source;
  JsonObject summary;
  size_t rows = 0;
  size_t fitted_rows = 0;  // those after them were retained, perhaps from other tables
  std::optional<std::string> id;
  bool needs_whole_patients = false;
  Wanted inputs;

  // Of its rows in the store.
  int64_t stamp = 0;
  size_t bytes = 0;

 private:
  Owned<odx_model> model_;
  std::optional<Identities> identities_;
};

}  // namespace odx_sql
