#include "dataset/lookup.hpp"

#include "base/hash.hpp"

namespace odx {
namespace {

uint64_t hash_of_row(const Rows& rows, size_t row, const Positions& features) {
  return mix(hash_features((*rows.values)[row], features),
             rows.group.empty() ? 0 : rows.group[row]);
}

auto is_twin_of(const Rows& training, const Rows& rows, size_t row, const Positions& features) {
  return [&training, &rows, row, &features](int32_t other) {
    return (rows.group.empty() || rows.group[row] == training.group[other]) &&
           agree_in((*rows.values)[row], (*training.values)[other], features);
  };
}

}  // namespace

uint64_t hash_features(const double* row, const Positions& features) {
  uint64_t hash = 0;
  for (const uint32_t j : features) hash = mix(hash, cell_bits(row[j]));
  return hash;
}

bool agree_in(const double* a, const double* b, const Positions& features) {
  return all_of(features, [&](uint32_t j) { return cell_bits(a[j]) == cell_bits(b[j]); });
}

Patients::Patients(const std::optional<Column>& id) {
  if (!id) return;
  // A patient's rows are mostly together, so only the first of a run is looked up.
  const auto continues = [&](size_t row) {
    if (row == 0) return false;
    if (id->has_reals()) return id->reals[row] == id->reals[row - 1];
    return id->type == ColumnType::integer ? id->integers[row] == id->integers[row - 1]
                                           : id->codes[row] == id->codes[row - 1];
  };
  size_t runs = 0;
  for (size_t row = 0; row < id->size(); ++row) runs += continues(row) ? 0 : 1;
  slots_ = RowSlots(runs);
  by_row_.assign(id->size(), -1);
  for (size_t row = 0; row < id->size(); ++row) {
    if (continues(row)) {
      by_row_[row] = by_row_[row - 1];
    } else if (const std::optional<std::string> key = id_key(*id, row)) {
      const size_t patient =
          slots_.find_or_add(hash_bytes(key->data(), key->size()), keys_.size(),
                             [&](int32_t other) { return keys_[other] == *key; });
      if (patient == keys_.size()) {
        keys_.add(*key);
        firsts_.push_back(static_cast<int32_t>(row));
      }
      by_row_[row] = firsts_[patient];
    }
  }
}

int32_t Patients::find(const std::string& key) const {
  const int32_t patient = slots_.find(hash_bytes(key.data(), key.size()),
                                      [&](int32_t other) { return keys_[other] == key; });
  return patient < 0 ? -1 : firsts_[patient];
}

RowsByPatient::RowsByPatient(const Patients& patients, size_t rows) : firsts_(all_positions(rows)) {
  for (size_t row = 0; row < rows; ++row) {
    if (patients.of_row(row) >= 0) firsts_[row] = patients.of_row(row);
  }
  lists_ = PositionLists::by_key(rows, firsts_);
}

RowFinder::RowFinder(const Schema& schema, const Rows& training)
    : slots_(training.size()), features_(used_features(schema)) {
  for (size_t row = 0; row < training.size(); ++row) {
    slots_.find_or_add(hash_of_row(training, row, features_), row,
                       is_twin_of(training, training, row, features_));
  }
}

int32_t RowFinder::find(const Rows& training, const Rows& rows, size_t row) const {
  return slots_.find(hash_of_row(rows, row, features_), is_twin_of(training, rows, row, features_));
}

}  // namespace odx
