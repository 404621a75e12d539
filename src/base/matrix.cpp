#include "base/matrix.hpp"

#include <algorithm>

#include "base/double_pair.hpp"

namespace odx {
namespace {

// Of many cells. It stops soon after the first that is missing.
bool are_all_observed(const double* cells, size_t count) {
  constexpr size_t run = 16;
  for (; count >= run; count -= run, cells += run) {
    DoublePair sum = pair_abs(load_pair(cells));  // of sizes, which is NaN only if one of them is
#pragma GCC unroll 8
    for (size_t i = 2; i < run; i += 2) sum += pair_abs(load_pair(cells + i));
    if (std::isunordered(sum[0], sum[1])) return false;
  }
  return !has_missing(cells, count);
}

}  // namespace

void drop_missing(std::vector<double>& values) {
  if (are_all_observed(values.data(), values.size())) return;
  size_t count = 0;
  for (const double value : values) {
    values[count] = value;
    count += is_missing(value) ? 0 : 1;
  }
  values.resize(count);
}

bool Matrix::is_complete() const { return are_all_observed(data(), cells_.size()); }

Matrix Matrix::take(const Positions& rows) const {
  Matrix taken(rows.size(), columns_);
  for (size_t i = 0; i < rows.size(); ++i) std::copy_n((*this)[rows[i]], columns_, taken[i]);
  return taken;
}

std::vector<double> Matrix::observed(size_t column) const {
  std::vector<double> values(rows_);
  for (size_t row = 0; row < rows_; ++row) values[row] = (*this)[row][column];
  drop_missing(values);
  return values;
}

}  // namespace odx
