// The rowids of training rows. DELETE and VACUUM hand rowids to other patients, so one that was
// stored at the fit counts only while the row that has it now holds the stored values.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "connection.hpp"

namespace odx_sql {

// For one call: it remembers what it has checked.
class StoredRowids {
 public:
  StoredRowids(Connection& connection, std::shared_ptr<LoadedModel> model);

  // The rowid of the training row at this position, or null.
  Cell at(int64_t position);
  bool all_hold();
  // A note if the table or view of the fit is gone, or no longer has this training row anywhere.
  std::string_view doubt_about(size_t position);
  // The training rows for which at() gives this rowid.
  std::vector<int64_t> positions_of(int64_t rowid);
  // Turns the rowids of the option `rows` into positions; one that matches no row is an error.
  void turn_rows_into_positions(JsonObject& options);
  // Whether the model was fitted on a table with rowids, which is still there.
  bool has_table();

 private:
  enum class State : uint8_t { unknown, holds, gone };

  void settle(size_t position);
  size_t stretch_from(size_t position);
  void verify(size_t begin, size_t end);
  void count_lost_rows();
  void add_fingerprints(const Rows& rows, std::vector<std::optional<int64_t>>& fingerprints);

  Connection& connection_;
  std::shared_ptr<LoadedModel> model_;
  Core core_;
  bool is_opened_ = false;
  std::optional<SourceReader> reader_;  // none if no rowid can hold
  std::optional<Statement> snapshot_;
  Identities* stored_ = nullptr;
  std::vector<State> states_;
  size_t stretch_ = 1;
  size_t stretch_end_ = 0;
  size_t leaps_ = 0;
  // By fingerprint: how many more rows have it in the model than in the table.
  std::optional<std::unordered_map<int64_t, int64_t>> lost_;
};

}  // namespace odx_sql
