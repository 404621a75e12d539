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
Array<uint32_t> earliest_equals(const Matrix& rows, const Context& context) {
  const size_t count = rows.rows();
  Array<uint32_t> hashes(count);
  parallel_for(context, "indexing", count, 1 + (size_t{1} << 17U) / (rows.columns() + 1),
               [&](size_t begin, size_t end, size_t) {
                 for (size_t row = begin; row < end; ++row) {
                   hashes[row] = static_cast<uint32_t>(hash_cells(rows[row], rows.columns()));
                 }
               });
  size_t mask = 15;
  while (mask < 2 * count) mask = 2 * mask + 1;
  constexpr uint32_t vacant = UINT32_MAX;
  constexpr size_t lookahead = 16;
  Positions slots(mask + 1, vacant);
  Array<uint32_t> earliest(count);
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

Copies::Copies(const Matrix& rows, const std::vector<int32_t>& owners, const Context& context)
    : owners_(owners.empty() ? nullptr : owners.data()),
      rows_(rows.rows()),
      point_of_(earliest_equals(rows, context)) {
  points_.reserve(rows_);
  for (uint32_t row = 0; row < rows_; ++row) {
    if (point_of_[row] == row) points_.push_back(row);
  }
  if (points_.size() < rows_) {
    group_rows();
  } else {
    point_of_ = Array<uint32_t>();
  }
}

void Copies::group_rows() {
  starts_.resize(rows_ + 1);
  for (const uint32_t point : point_of_) ++starts_[point];
  // Filling each group from its end turns the ends into starts.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  grouped_rows_.resize(rows_);
  for (auto row = static_cast<uint32_t>(rows_); row-- > 0;)
    grouped_rows_[--starts_[point_of_[row]]] = row;
  if (!has_owners()) return;
  grouped_owners_.reserve(rows_);
  for (const uint32_t row : grouped_rows_) grouped_owners_.push_back(owners_[row]);
  for (const uint32_t point : points_) {
    std::sort(grouped_owners_.begin() + starts_[point],
              grouped_owners_.begin() + starts_[point + 1]);
  }
}

uint32_t Copies::count_owned(uint32_t point, int32_t by) const {
  if (size(point) == 1) return owners_[point] == by ? 1 : 0;
  const auto owned = std::equal_range(grouped_owners_.begin() + starts_[point],
                                      grouped_owners_.begin() + starts_[point + 1], by);
  return static_cast<uint32_t>(owned.second - owned.first);
}

size_t Copies::admit(const uint32_t* points, size_t count, const Exclusion& exclusion,
                     uint32_t* admitted, uint32_t* rows_left) const {
  const bool by_owner = exclusion.owner >= 0 && has_owners();
  const auto row = static_cast<uint32_t>(exclusion.row);
  uint32_t lessened = UINT32_MAX;  // the point that loses the excluded row
  if (row < rows_ && !(by_owner && owners_[row] == exclusion.owner)) {
    lessened = point_of_.empty() ? row : point_of_[row];
  }
  size_t kept = 0;
  const auto admit_each = [&](const auto& rows_of) {
    for (size_t i = 0; i < count; ++i) {
      const uint32_t point = points[i];
      const uint32_t left = rows_of(point) - (point == lessened ? 1 : 0);
      admitted[kept] = point;
      rows_left[kept] = left;
      kept += left > 0 ? 1 : 0;
    }
  };
  if (by_owner) {
    admit_each([&](uint32_t point) { return size(point) - count_owned(point, exclusion.owner); });
  } else if (starts_.empty()) {
    admit_each([](uint32_t) { return 1U; });
  } else {
    admit_each(
        [starts = starts_.data()](uint32_t point) { return starts[point + 1] - starts[point]; });
  }
  return kept;
}

}  // namespace odx::search
