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
  slots_ = RowSlots(id->size());
  by_row_.assign(id->size(), -1);
  for (size_t row = 0; row < id->size(); ++row) {
    const std::optional<std::string> key = id_key(*id, row);
    keys_.add(key.value_or(""));
    if (!key) continue;
    by_row_[row] = slots_.find_or_add(hash_bytes(key->data(), key->size()), row,
                                      [&](int32_t other) { return keys_[other] == *key; });
  }
}

int32_t Patients::find(const std::string& key) const {
  return slots_.find(hash_bytes(key.data(), key.size()),
                     [&](int32_t other) { return keys_[other] == key; });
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
