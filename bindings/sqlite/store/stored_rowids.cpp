#include "store/stored_rowids.hpp"

#include <algorithm>

#include "input/arguments.hpp"

namespace odx_sql {

StoredRowids::StoredRowids(Connection& connection, std::shared_ptr<LoadedModel> model)
    : connection_(connection), model_(std::move(model)), core_(connection.core()) {}

bool StoredRowids::has_table() {
  if (is_opened_ || !model_->source) return reader_.has_value();
  auto source = Source::find(connection_.db(), *model_->source);
  is_opened_ = true;
  if (!source || !source->has_rowids()) return false;
  stored_ = &model_->identities(core_);
  // While one statement stays open, the lookups share its lock and its view of the table.
  snapshot_.emplace(connection_.db(), "SELECT 1 FROM " + source->name.sql());
  snapshot_->step();
  states_.assign(model_->rows, State::unknown);
  reader_.emplace(connection_.db(), std::move(*source), model_->inputs);
  return true;
}

// Rows that are asked for in order are checked more and more at a time.
size_t StoredRowids::stretch_from(size_t position) {
  constexpr size_t longest = 2048;
  stretch_ = position == stretch_end_ ? std::min(stretch_ * 2, longest) : 1;
  const size_t limit = std::min(position + stretch_, states_.size());
  for (stretch_end_ = position + 1; stretch_end_ < limit; ++stretch_end_) {
    const bool ascends = stored_->key(stretch_end_) > stored_->key(stretch_end_ - 1);
    if (!ascends || states_[stretch_end_] != State::unknown) break;
  }
  return stretch_end_;
}

void StoredRowids::verify(size_t begin, size_t end) {
  std::vector<int64_t> rowids;
  for (size_t position = begin; position < end; ++position) {
    rowids.push_back(stored_->key(position));
    states_[position] = State::gone;
  }
  Rows rows = reader_->empty_rows(rowids.size());
  const std::vector<size_t> found = reader_->add_rows(rowids, rows);
  std::vector<std::optional<int64_t>> present;
  add_fingerprints(rows, present);
  for (size_t i = 0; i < found.size(); ++i) {
    const size_t position = begin + found[i];
    if (stored_->fingerprint(position) == present[i]) states_[position] = State::holds;
  }
}

// A row that the model cannot read has none: it is not one that was stored, but the others may be.
void StoredRowids::add_fingerprints(const Rows& rows,
                                    std::vector<std::optional<int64_t>>& fingerprints) {
  const auto add_all = [&] {
    const Identities present(core_, model_->get(), Rows(rows).into_table(core_).get());
    for (size_t row = 0; row < rows.size(); ++row)
      fingerprints.emplace_back(present.fingerprint(row));
  };
  if (rows.size() == 0 || unless_refused(add_all)) return;
  if (rows.size() == 1) {
    fingerprints.emplace_back();
    return;
  }
  add_fingerprints(rows.part(0, rows.size() / 2), fingerprints);
  add_fingerprints(rows.part(rows.size() / 2, rows.size()), fingerprints);
}

// A query for the few flagged rows reads no others, but after many leaps one pass is cheaper.
void StoredRowids::settle(size_t position) {
  if (position == stretch_end_ || ++leaps_ <= states_.size() / 32) {
    return verify(position, stretch_from(position));
  }
  for (size_t row = 0; row < states_.size(); ++row) {
    if (states_[row] != State::unknown) continue;
    stretch_end_ = row;
    verify(row, stretch_from(row));
  }
}

Cell StoredRowids::at(int64_t position) {
  if (!has_table()) return {};
  const auto row = static_cast<size_t>(position);
  if (states_.at(row) == State::unknown) settle(row);
  return states_[row] == State::holds ? Cell::of_integer(stored_->key(row)) : Cell();
}

std::string_view StoredRowids::doubt_about(size_t position) {
  if (!model_->source || position >= model_->fitted_rows ||
      !at(static_cast<int64_t>(position)).is_null())
    return {};
  if (!lost_) count_lost_rows();
  if (lost_->empty())
    return "the fitted table is no longer there; the result is for the values at the fit";
  if (lost_->at(stored_->fingerprint(position)) <= 0) return {};
  return "this row has changed or been deleted since the fit; the result is for its old values";
}

// A row that has only moved, as by VACUUM, or that is a view's, is found by its values.
void StoredRowids::count_lost_rows() {
  constexpr size_t part_size = 2048;
  lost_.emplace();
  const bool is_read = unless_refused([&] {
    auto source = model_->source ? Source::find(connection_.db(), *model_->source) : std::nullopt;
    if (!source) return;
    stored_ = &model_->identities(core_);
    for (size_t row = 0; row < model_->fitted_rows; ++row) ++(*lost_)[stored_->fingerprint(row)];
    SourceReader reader(connection_.db(), std::move(*source), model_->inputs);
    for (size_t size = part_size; size == part_size;) {
      Rows rows = reader.empty_rows(part_size);
      while (rows.size() < part_size && reader.next()) reader.add_current(rows);
      size = rows.size();
      std::vector<std::optional<int64_t>> present;
      add_fingerprints(rows, present);
      for (const std::optional<int64_t>& fingerprint : present) {
        const auto stored = fingerprint ? lost_->find(*fingerprint) : lost_->end();
        if (stored != lost_->end()) --stored->second;
      }
    }
  });
  // A view that no longer runs is as one that was dropped.
  if (!is_read) lost_->clear();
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
  for (const int64_t position : stored_->rows_with_key(rowid)) {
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
  options.set("rows", json_of(all));
}

}  // namespace odx_sql
