#include "base/row_slots.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace odx {

bool are_equal_rows(const double* a, const double* b, size_t width) {
  return std::equal(a, a + width, b,
                    [](double x, double y) { return x == y || (is_missing(x) && is_missing(y)); });
}

Positions earliest_equal_rows(const Matrix& rows, const Context& context) {
  const size_t count = rows.rows();
  Array<uint32_t> hashes(count);
  const size_t grain = 1 + (size_t{1} << 17U) / (rows.columns() + 1);
  parallel_each(context, "indexing", count, grain, [&](size_t row, size_t) {
    hashes[row] = static_cast<uint32_t>(hash_cells(rows[row], rows.columns()));
  });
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
