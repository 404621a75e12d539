#include "stored_rowids.hpp"

#include <algorithm>

#include "arguments.hpp"

namespace odx_sql {

StoredRowids::StoredRowids(Connection& connection, std::shared_ptr<LoadedModel> model)
    : connection_(connection), model_(std::move(model)), core_(connection.core()) {}

bool StoredRowids::has_table() {
  if (is_opened_ || !model_->source) return reader_.has_value();
  auto source = Source::find(connection_.db(), *model_->source);
  is_opened_ = true;
  if (!source || !source->has_rowids()) return false;
  // While one statement stays open, the lookups share its lock and its view of the table.
  snapshot_.emplace(connection_.db(), "SELECT 1 FROM " + source->name.sql());
  snapshot_->step();
  states_.assign(model_->rows, State::unknown);
  reader_.emplace(connection_.db(), std::move(*source), model_->inputs);
  return true;
}

// Rows are checked many at a time once they are asked for in order, or often. A query for the few
// flagged rows reads no others.
size_t StoredRowids::stretch_from(size_t position) {
  constexpr size_t longest = 2048;
  const bool is_dense = position == stretch_end_ || ++stretches_ > states_.size() / 32;
  stretch_ = is_dense ? std::min(stretch_ * 2, longest) : 1;
  stretch_end_ = position;
  const size_t limit = std::min(position + stretch_, states_.size());
  while (stretch_end_ < limit && states_[stretch_end_] == State::unknown) ++stretch_end_;
  return stretch_end_;
}

void StoredRowids::verify(size_t begin, size_t end) {
  const Identities& stored = model_->identities(core_);
  Rows rows = reader_->empty_rows();
  std::vector<size_t> found;
  for (size_t position = begin; position < end; ++position) {
    const Cell key = stored.key(position);
    if (!key.is_null() && reader_->add_row(key.integer, rows)) found.push_back(position);
    states_[position] = State::gone;
  }
  if (found.empty()) return;
  try {
    const Identities present(core_, model_->get(), rows.into_table(core_).get());
    for (size_t i = 0; i < found.size(); ++i) {
      if (stored.is_same(found[i], present, i)) states_[found[i]] = State::holds;
    }
  } catch (const Error& error) {
    // A row that the model cannot read is not the one that it stored, but the others may be.
    if (error.code() != SQLITE_ERROR && error.code() != SQLITE_TOOBIG) throw;
    if (found.size() == 1) return;
    for (const size_t position : found) verify(position, position + 1);
  }
}

Cell StoredRowids::at(int64_t position) {
  if (!has_table()) return {};
  const auto row = static_cast<size_t>(position);
  if (states_.at(row) == State::unknown) verify(row, stretch_from(row));
  return states_[row] == State::holds ? model_->identities(core_).key(row) : Cell();
}

bool StoredRowids::all_hold() {
  for (size_t row = 0; row < model_->rows; ++row) {
    if (at(static_cast<int64_t>(row)).is_null()) return false;
  }
  return true;
}

std::vector<int64_t> StoredRowids::positions_of(int64_t rowid) {
  std::vector<int64_t> positions;
  if (!has_table()) return positions;
  for (const int64_t position : model_->identities(core_).rows_with_key(rowid)) {
    if (!at(position).is_null()) positions.push_back(position);
  }
  return positions;
}

void StoredRowids::turn_rows_into_positions(JsonObject& options) {
  if (!options.has("rows")) return;
  std::vector<int64_t> all;
  for (const int64_t rowid : chosen_rowids(options)) {
    const std::vector<int64_t> positions = positions_of(rowid);
    if (positions.empty()) {
      throw Error("no training row has the rowid " + std::to_string(rowid) +
                  " now; name the table to get the row that has it, or choose rows by their id");
    }
    all.insert(all.end(), positions.begin(), positions.end());
  }
  options.set("rows", json_array(all));
}

}  // namespace odx_sql
