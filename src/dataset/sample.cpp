#include "dataset/sample.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/radix_sort.hpp"
#include "dataset/lookup.hpp"

namespace odx {
namespace {

void add_rank_hashes(const Matrix& values, size_t column, std::vector<uint64_t>& hashes) {
  Array<RankedCell> cells(values.rows());
  size_t count = 0;
  for (uint32_t row = 0; row < values.rows(); ++row) {
    cells[count] = {ordered_bits(values[row][column]), row};
    count += is_missing(values[row][column]) ? 0 : 1;
  }
  Array<RankedCell> spare(count);
  sort_cells(cells.data(), spare.data(), count);

  // The column's pattern of ties salts its ranks, so that (0, 1) and (1, 0) hash apart.
  uint64_t salt = count;
  for (size_t i = 1; i < count; ++i) salt += cells[i].key == cells[i - 1].key ? 0 : mix(i, 0);
  uint64_t hash = 0;
  for (size_t i = 0; i < count; ++i) {
    hash = i > 0 && cells[i].key == cells[i - 1].key ? hash : mix(salt, i);
    hashes[cells[i].row] += hash;
  }
}

Positions stored_sample(Reader& reader, size_t count) {
  Positions rows;
  reader(rows);
  reader.require(
      rows.size() <= count &&
      std::all_of(rows.begin(), rows.end(), [count](uint32_t row) { return row < count; }));
  return rows;
}

}  // namespace

SampleFinder::SampleFinder(const ReferenceRows& reference, Positions rows)
    : values_(*reference.values),
      features_(
          positions_where(reference.width(),
                          [&](uint32_t j) { return !reference.scaling.features[j].is_watched; })),
      rows_(std::move(rows)),
      slots_(2 * rows_.size()) {
  for (size_t i = 0; i < rows_.size(); ++i) {
    const double* row = values_[rows_[i]];
    hashes_.push_back(hash_features(row, features_));
    if (find(row) < 0) slots_.find_or_add(hashes_[i], i, [](int32_t) { return false; });
  }
}

SampleFinder::SampleFinder(Reader& reader, const ReferenceRows& reference)
    : SampleFinder(reference, stored_sample(reader, reference.size())) {}

int32_t SampleFinder::find(const double* row) const {
  const uint64_t hash = hash_features(row, features_);
  return slots_.find(hash, [&](int32_t i) {
    return hashes_[i] == hash && agree_in(row, values_[rows_[i]], features_);
  });
}

std::vector<uint64_t> rank_hashes(const Matrix& values, const Context& context) {
  const size_t rows = values.rows();
  const Context few = sparing_memory(context, values.columns());
  std::vector<std::vector<uint64_t>> sums(few.threads, std::vector<uint64_t>(rows, 0));
  parallel_for(few, "sampling", values.columns(), 1 + 20'000 / (rows + 1),
               [&](size_t begin, size_t end, size_t worker) {
                 for (size_t j = begin; j < end; ++j) add_rank_hashes(values, j, sums[worker]);
               });
  std::vector<uint64_t>& hashes = sums.front();
  for (size_t worker = 1; worker < sums.size(); ++worker) {
    for (size_t row = 0; row < rows; ++row) hashes[row] += sums[worker][row];
  }
  return std::move(hashes);
}

Positions draw_lots(const std::vector<uint64_t>& hashes, size_t most) {
  const size_t rows = hashes.size();
  RowSlots firsts(rows);
  std::vector<uint32_t> copies(rows, 0);
  // Lots are uniform, so the winners are all but certain to be among these.
  const size_t finalists = 2 * most + 1000;
  const uint64_t highest = rows <= finalists ? UINT64_MAX : UINT64_MAX / rows * finalists;
  Array<RankedCell> lots;
  for (uint32_t row = 0; row < rows; ++row) {
    const int32_t first = firsts.find_or_add(
        hashes[row], row, [&](int32_t other) { return hashes[other] == hashes[row]; });
    const uint64_t lot = mix(hashes[row], copies[first]++);
    if (lot <= highest) lots.push_back({lot, row});
  }
  Array<RankedCell> spare(lots.size());
  sort_cells(lots.data(), spare.data(), lots.size());
  Positions sample(std::min(most, lots.size()));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = lots[i].row;
  return sample;
}

}  // namespace odx
