#include "base/row_slots.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace odx {

bool are_equal_rows(const double* a, const double* b, size_t width) {
  return std::equal(a, a + width, b,
                    [](double x, double y) { return x == y || (is_missing(x) && is_missing(y)); });
}

Positions earliest_equal_rows(const Matrix& rows) {
  RowSlots slots(rows.rows());
  Positions firsts(rows.rows());
  for (size_t row = 0; row < rows.rows(); ++row) {
    firsts[row] = slots.find_or_add(hash_cells(rows[row], rows.columns()), row, [&](int32_t other) {
      return are_equal_rows(rows[row], rows[other], rows.columns());
    });
  }
  return firsts;
}

}  // namespace odx
