#include "detectors/columnwise/ranks.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace odx {
namespace {

constexpr uint64_t sign_bit = uint64_t{1} << 63U;

// As ordered_bits for a number, but with no branch on its sign.
uint64_t key_of(double value) {
  value += 0.0;
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits ^ ((0 - (bits >> 63U)) | sign_bit);
}

double value_of_key(uint64_t key) {
  const uint64_t bits = key ^ (((key >> 63U) - 1) | sign_bit);
  double value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace

int Ranks::skew() const {
  if (values.size() < 2) return 0;
  // As shares of the range, whose cubes neither overflow nor vanish.
  const double least = values.front();
  const double per_range = 1 / std::max(values.back() - least, 1e-300);
  double mean = 0;
  for (size_t i = 0; i < values.size(); ++i)
    mean += (values[i] - least) * per_range * (below[i + 1] - below[i]);
  mean /= count();
  double sum = 0;
  double size = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double off = (values[i] - least) * per_range - mean;
    const double cubes = off * off * off * (below[i + 1] - below[i]);
    sum += cubes;
    size += std::abs(cubes);
  }
  // Rounding must not give a symmetric column a side.
  return std::abs(sum) <= 1e-11 * size ? 0 : sum > 0 ? 1 : -1;
}

Ranks ColumnRanker::rank(const double* cells, size_t count) {
  places_.resize(count);
  sorted_.resize(count);
  spare_.resize(count);
  Ranks ranks;
  if (!rank_by_counting(cells, ranks)) rank_by_sorting(cells, ranks);
  return ranks;
}

bool ColumnRanker::rank_by_counting(const double* cells, Ranks& ranks) {
  // The table stays in the cache, and at most a quarter full.
  const size_t most = std::min<size_t>(places_.size() / 8, 8192);
  int bits = 2;
  while ((size_t{1} << bits) < 4 * most) ++bits;
  const size_t mask = (size_t{1} << bits) - 1;
  slots_.assign(mask + 1, {0, no_place});
  Positions counts;
  RankedCell* slots = slots_.data();
  uint32_t* places = places_.data();
  const size_t size = places_.size();
  for (size_t i = 0; i < size; ++i) {
    if (is_missing(cells[i])) {
      places[i] = no_place;
      continue;
    }
    const uint64_t key = key_of(cells[i]);
    size_t at = (key ^ (key >> 32U)) * 0x9E3779B97F4A7C15U >> (64 - bits);
    // No number has the key 0, which marks a free slot.
    while (slots[at].key != key) {
      if (slots[at].key != 0) {
        at = (at + 1) & mask;
        continue;
      }
      // With no more than `most` values, i cells would have about i * i / (2 * most) repeats.
      const bool are_repeats_few = i * i > 8 * most * (i - counts.size() + 1);
      if (counts.size() == most || (are_repeats_few && i < most)) return false;
      sorted_[counts.size()] = slots[at] = {key, static_cast<uint32_t>(counts.size())};
      counts.push_back(0);
    }
    ++counts[places[i] = slots[at].row];
  }
  sort_cells(sorted_.data(), spare_.data(), counts.size());
  for (uint32_t place = 0; place < counts.size(); ++place) {
    ranks.values.push_back(value_of_key(sorted_[place].key));
    ranks.below.push_back(ranks.count() + std::exchange(counts[sorted_[place].row], place));
  }
  for (uint32_t& place : places_) place = place == no_place ? no_place : counts[place];
  return true;
}

// Three passes from the lowest digit put the cells in the order of their keys' leading bits, with
// no branch on the values. The few that those leave out of order are then sorted in full.
uint32_t ColumnRanker::sort_by_leading_bits(const double* cells) {
  const size_t size = places_.size();
  items_.resize(2 * size);
  uint64_t* items = items_.data();
  uint64_t* others = items + size;
  uint32_t count = 0;
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (uint32_t i = 0; i < size; ++i) {
    if (is_missing(cells[i])) continue;
    const uint64_t key = others[i] = key_of(cells[i]);
    least = std::min(least, key);
    most = std::max(most, key);
    items[count++] = i;
  }
  const unsigned bits = count < 200 ? 6 : count < 2000 ? 8 : 10;
  const int shift =
      std::max(64 - __builtin_clzll((most - least) | 1U) - static_cast<int>(3 * bits), 0);
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  starts_.assign(size_t{3} << bits, 0);
  uint32_t* starts = starts_.data();
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t leading = (others[items[i]] - least) >> shift;
    items[i] |= leading << 32U;
    ++starts[leading & mask];
    ++starts[mask + 1 + (leading >> bits & mask)];
    ++starts[2 * (mask + 1) + (leading >> 2 * bits)];
  }
  for (unsigned pass = 0; pass < 3; ++pass, starts += mask + 1) {
    std::exclusive_scan(starts, starts + mask + 1, starts, 0U);
    const unsigned below = 32 + pass * bits;
    for (uint32_t i = 0; i < count; ++i) others[starts[items[i] >> below & mask]++] = items[i];
    std::swap(items, others);
  }

  RankedCell* sorted = sorted_.data();
  for (uint32_t i = 0; i < count; ++i) {
    const auto row = static_cast<uint32_t>(items[i]);
    sorted[i] = {key_of(cells[row]), row};
  }
  for (uint32_t i = 1; i < count; ++i) {
    if (sorted[i - 1].key <= sorted[i].key) continue;
    const uint64_t leading = items[i] >> 32U;
    uint32_t first = i - 1;
    while (first > 0 && items[first - 1] >> 32U == leading) --first;
    while (i + 1 < count && items[i + 1] >> 32U == leading) ++i;
    sort_cells(sorted + first, spare_.data(), i + 1 - first);
  }
  return count;
}

void ColumnRanker::rank_by_sorting(const double* cells, Ranks& ranks) {
  const uint32_t count = sort_by_leading_bits(cells);
  if (count < places_.size()) std::fill(places_.begin(), places_.end(), no_place);
  if (count == 0) return;
  const RankedCell* sorted = sorted_.data();
  uint32_t last = 0;
  for (uint32_t i = 1; i < count; ++i) last += sorted[i].key != sorted[i - 1].key ? 1 : 0;
  ranks.values.resize(last + 1);
  ranks.below.resize(last + 2);
  double* values = ranks.values.data();
  uint32_t* through = ranks.below.data() + 1;
  uint32_t* places = places_.data();
  uint32_t place = 0;
  uint64_t previous = sorted[0].key;
  for (uint32_t i = 0; i < count; ++i) {
    const RankedCell cell = sorted[i];
    place += cell.key != previous ? 1 : 0;
    previous = cell.key;
    values[place] = value_of_key(cell.key);
    through[place] = i + 1;
    places[cell.row] = place;
  }
}

}  // namespace odx
