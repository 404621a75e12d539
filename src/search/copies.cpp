#include "search/copies.hpp"

#include <algorithm>
#include <numeric>

#include "base/hash.hpp"

namespace odx::search {
namespace {

bool rows_are_equal(const Matrix& rows, size_t first, size_t second) {
  return std::equal(rows[first], rows[first] + rows.columns(), rows[second],
                    [](double a, double b) { return a == b || (is_missing(a) && is_missing(b)); });
}

// For each row, the earliest row that equals it.
Positions earliest_equals(const Matrix& rows) {
  const size_t count = rows.rows();
  Array<uint64_t> hashes(count);
  for (size_t row = 0; row < count; ++row) hashes[row] = hash_cells(rows[row], rows.columns());

  size_t mask = 15;
  while (mask < 2 * count) mask = 2 * mask + 1;
  constexpr uint32_t vacant = UINT32_MAX;
  constexpr size_t lookahead = 16;
  Positions slots(mask + 1, vacant);
  Positions earliest(count);
  for (uint32_t row = 0; row < count; ++row) {
    if (row + lookahead < count) __builtin_prefetch(&slots[hashes[row + lookahead] & mask]);
    size_t slot = hashes[row] & mask;
    while (slots[slot] != vacant &&
           (hashes[slots[slot]] != hashes[row] || !rows_are_equal(rows, slots[slot], row))) {
      slot = (slot + 1) & mask;
    }
    if (slots[slot] == vacant) slots[slot] = row;
    earliest[row] = slots[slot];
  }
  return earliest;
}

}  // namespace

Copies::Copies(const Matrix& rows, const std::vector<int32_t>& owners)
    : owners_(owners.empty() ? nullptr : owners.data()) {
  const Positions earliest = earliest_equals(rows);
  points_.reserve(earliest.size());
  for (uint32_t row = 0; row < earliest.size(); ++row) {
    if (earliest[row] == row) points_.push_back(row);
  }
  if (points_.size() < earliest.size()) make_piles(earliest);
}

void Copies::make_piles(const Positions& earliest) {
  pile_of_.assign(earliest.size(), no_pile);
  for (uint32_t row = 0; row < earliest.size(); ++row) {
    if (earliest[row] == row) continue;
    uint32_t& pile = pile_of_[earliest[row]];
    if (pile == no_pile) {
      pile = static_cast<uint32_t>(starts_.size());
      starts_.push_back(1);
    }
    pile_of_[row] = pile;
    ++starts_[pile];
  }
  // Filling each pile from its end turns the ends into starts.
  starts_.push_back(0);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  piled_rows_.resize(starts_.back());
  for (auto row = static_cast<uint32_t>(earliest.size()); row-- > 0;) {
    if (pile_of_[row] != no_pile) piled_rows_[--starts_[pile_of_[row]]] = row;
  }
  if (owners_ == nullptr) return;
  piled_owners_.reserve(piled_rows_.size());
  for (const uint32_t row : piled_rows_) piled_owners_.push_back(owners_[row]);
  for (size_t pile = 0; pile + 1 < starts_.size(); ++pile) {
    std::sort(piled_owners_.begin() + starts_[pile], piled_owners_.begin() + starts_[pile + 1]);
  }
}

uint32_t Copies::count_in_pile(uint32_t point, const Exclusion& exclusion) const {
  const uint32_t pile = pile_of_[point];
  uint32_t left = starts_[pile + 1] - starts_[pile];
  const bool by_owner = exclusion.owner >= 0 && owners_ != nullptr;
  if (by_owner) {
    const auto owned = std::equal_range(piled_owners_.begin() + starts_[pile],
                                        piled_owners_.begin() + starts_[pile + 1], exclusion.owner);
    left -= static_cast<uint32_t>(owned.second - owned.first);
  }
  const auto row = static_cast<uint32_t>(exclusion.row);
  const bool is_here = row < pile_of_.size() && pile_of_[row] == pile;
  if (is_here && !(by_owner && owners_[row] == exclusion.owner)) --left;
  return left;
}

}  // namespace odx::search
