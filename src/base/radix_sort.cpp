#include "base/radix_sort.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace odx {

void sort_cells(RankedCell* cells, RankedCell* spare, size_t count) {
  constexpr size_t short_run = 40;
  if (count <= short_run) {
    for (size_t i = 1; i < count; ++i) {
      const RankedCell cell = cells[i];
      size_t place = i;
      for (; place > 0 && cells[place - 1].key > cell.key; --place) cells[place] = cells[place - 1];
      cells[place] = cell;
    }
    return;
  }
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t key = cells[i].key;
    least = std::min(least, key);
    most = std::max(most, key);
  }
  if (least == most) return;
  const int digit_bits = std::min(64 - __builtin_clzll(count), 13);
  const int shift = std::max(64 - __builtin_clzll(most - least) - digit_bits, 0);
  std::vector<uint32_t> ends(((most - least) >> shift) + 2, 0);
  for (size_t i = 0; i < count; ++i) ++ends[((cells[i].key - least) >> shift) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (size_t i = 0; i < count; ++i) spare[ends[(cells[i].key - least) >> shift]++] = cells[i];
  std::copy_n(spare, count, cells);
  uint32_t begin = 0;
  for (const uint32_t end : ends) {
    if (end - begin > 1) sort_cells(cells + begin, spare, end - begin);
    begin = end;
  }
}

}  // namespace odx
