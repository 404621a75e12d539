#include "base/row_slots.hpp"

#include <algorithm>
#include <array>

#include "base/hash.hpp"

namespace odx {
namespace {

// Equal for equal rows, and several times as quick as hash_cells, whose values are stored.
uint32_t row_hash(const double* cells, size_t count) {
  const auto step = [](uint64_t state, double cell) {
    state = (state ^ cell_bits(cell)) * 0x9E3779B97F4A7C15U;
    return state ^ (state >> 32U);
  };
  std::array<uint64_t, 4> chains = {1, 2, 3, 4};
  size_t j = 0;
  for (; j + chains.size() <= count; j += chains.size()) {
#pragma GCC unroll 4
    for (size_t i = 0; i < chains.size(); ++i) chains[i] = step(chains[i], cells[j + i]);
  }
  uint64_t hash = j == 0 ? 0 : mix(mix(chains[0], 0) + chains[1], mix(chains[2], 1) + chains[3]);
  for (; j < count; ++j) hash = step(hash * 0xD6E8FEB86659FD93U, cells[j]);
  return static_cast<uint32_t>(mix(hash, count));
}

}  // namespace

bool are_equal_rows(const double* a, const double* b, size_t width) {
  return std::equal(a, a + width, b,
                    [](double x, double y) { return x == y || (is_missing(x) && is_missing(y)); });
}

Positions earliest_equal_rows(const Matrix& rows, const Context& context) {
  const size_t count = rows.rows();
  Array<uint32_t> hashes(count);
  const size_t grain = 1 + (size_t{1} << 17U) / (rows.columns() + 1);
  parallel_each(context, "indexing", count, grain,
                [&](size_t row, size_t) { hashes[row] = row_hash(rows[row], rows.columns()); });
  constexpr size_t lookahead = 16;
  RowSlots slots(count);
  Positions firsts(count);
  for (size_t row = 0; row < count; ++row) {
    if (row + lookahead < count) slots.prefetch(hashes[row + lookahead]);
    firsts[row] = slots.find_or_add(hashes[row], row, [&](int32_t other) {
      return hashes[other] == hashes[row] && are_equal_rows(rows[row], rows[other], rows.columns());
    });
  }
  return firsts;
}

}  // namespace odx
