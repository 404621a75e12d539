#include "dataset/lookup.hpp"

#include "base/hash.hpp"

namespace odx {
namespace {

uint64_t hash_of_row(const Rows& rows, size_t row) {
  return mix(hash_cells((*rows.values)[row], rows.values->columns()),
             rows.group.empty() ? 0 : rows.group[row]);
}

auto is_twin_of(const Rows& training, const Rows& rows, size_t row) {
  return [&training, &rows, row](int32_t other) {
    return (rows.group.empty() || rows.group[row] == training.group[other]) &&
           are_equal_rows((*rows.values)[row], (*training.values)[other], rows.values->columns());
  };
}

}  // namespace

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

RowFinder::RowFinder(const Rows& training) : slots_(training.size()) {
  for (size_t row = 0; row < training.size(); ++row) {
    slots_.find_or_add(hash_of_row(training, row), row, is_twin_of(training, training, row));
  }
}

int32_t RowFinder::find(const Rows& training, const Rows& rows, size_t row) const {
  return slots_.find(hash_of_row(rows, row), is_twin_of(training, rows, row));
}

}  // namespace odx
