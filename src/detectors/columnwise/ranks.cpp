#include "detectors/columnwise/ranks.hpp"

#include <algorithm>
#include <utility>

namespace odx {
namespace {

double value_of_key(uint64_t key) {
  const uint64_t bits = (key >> 63U) != 0 ? key & ~(uint64_t{1} << 63U) : ~key;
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
  for (size_t i = 0; i < places_.size(); ++i) {
    places_[i] = no_place;
    if (is_missing(cells[i])) continue;
    const uint64_t key = ordered_bits(cells[i]);
    size_t at = (key ^ (key >> 32U)) * 0x9E3779B97F4A7C15U >> (64 - bits);
    while (slots_[at].key != key && slots_[at].row != no_place) at = (at + 1) & mask;
    if (slots_[at].row == no_place) {
      if (counts.size() == most) return false;
      sorted_[counts.size()] = slots_[at] = {key, static_cast<uint32_t>(counts.size())};
      counts.push_back(0);
    }
    ++counts[places_[i] = slots_[at].row];
  }
  sort_cells(sorted_.data(), spare_.data(), counts.size());
  for (uint32_t place = 0; place < counts.size(); ++place) {
    ranks.values.push_back(value_of_key(sorted_[place].key));
    ranks.below.push_back(ranks.count() + std::exchange(counts[sorted_[place].row], place));
  }
  for (uint32_t& place : places_) place = place == no_place ? no_place : counts[place];
  return true;
}

void ColumnRanker::rank_by_sorting(const double* cells, Ranks& ranks) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < places_.size(); ++i) {
    places_[i] = no_place;
    sorted_[count] = {ordered_bits(cells[i]), i};
    count += is_missing(cells[i]) ? 0 : 1;
  }
  if (count == 0) return;
  sort_cells(sorted_.data(), spare_.data(), count);
  uint32_t last = 0;
  for (uint32_t i = 1; i < count; ++i) last += sorted_[i].key != sorted_[i - 1].key ? 1 : 0;
  ranks.values.resize(last + 1);
  ranks.below.resize(last + 2);
  uint32_t place = 0;
  for (uint32_t i = 0; i < count; ++i) {
    place += i > 0 && sorted_[i].key != sorted_[i - 1].key ? 1 : 0;
    ranks.values[place] = value_of_key(sorted_[i].key);
    ranks.below[place + 1] = i + 1;
    places_[sorted_[i].row] = place;
  }
}

}  // namespace odx
