#include "base/columns.hpp"

#include <algorithm>
#include <array>

#include "base/double_pair.hpp"

namespace odx {
namespace {

constexpr size_t most_together = 8;  // the doubles in a cache line
using ColumnCopies = std::array<std::vector<double>, most_together>;

// Several columns a pass use more of each cache line; few keep the copies small.
size_t columns_together(const Matrix& matrix) {
  constexpr size_t small_cells = size_t{1} << 20U;
  const size_t small = std::min(small_cells / (matrix.rows() + 1), (matrix.columns() + 1) / 2);
  return std::clamp<size_t>(std::max(matrix.columns() / 6, small), 1, most_together);
}

void copy_columns(const Matrix& matrix, size_t first, size_t width, ColumnCopies& copies) {
  constexpr size_t block = 8;
  constexpr size_t lookahead = 32;  // A processor does not foresee long strides.
  const size_t rows = matrix.rows();
  const size_t stride = matrix.columns();
  for (size_t j = 0; j < width; ++j) copies[j].resize(rows);
  size_t row = 0;
  for (; row + block <= rows; row += block) {
    const double* from = matrix[row] + first;
    for (size_t i = lookahead; i < lookahead + block && row + i < rows; ++i) {
      __builtin_prefetch(from + i * stride);
      __builtin_prefetch(from + i * stride + width - 1);
    }
    for (size_t j = 0; j < width; ++j) {
      double* to = &copies[j][row];
#pragma GCC unroll 4
      for (size_t i = 0; i < block; i += 2)
        store_pair(to + i, DoublePair{from[i * stride + j], from[(i + 1) * stride + j]});
    }
  }
  for (; row < rows; ++row) {
    for (size_t j = 0; j < width; ++j) copies[j][row] = matrix[row][first + j];
  }
}

}  // namespace

void for_each_column(const Matrix& matrix, const char* stage, const Context& context,
                     const std::function<void(size_t, std::vector<double>&)>& use) {
  const size_t together = columns_together(matrix);
  const size_t passes = (matrix.columns() + together - 1) / together;
  const Context few = sparing_memory(context, passes);
  std::vector<ColumnCopies> copies(few.threads);
  const size_t grain = 1 + 30'000 / (together * matrix.rows() + 1);
  parallel_each(few, stage, passes, grain, [&](size_t pass, size_t worker) {
    const size_t first = pass * together;
    const size_t width = std::min(together, matrix.columns() - first);
    copy_columns(matrix, first, width, copies[worker]);
    for (size_t j = 0; j < width; ++j) {
      drop_missing(copies[worker][j]);
      use(first + j, copies[worker][j]);
    }
  });
}

}  // namespace odx
