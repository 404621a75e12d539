#include "base/matrix.hpp"

#include <algorithm>

namespace odx {

Matrix Matrix::take(const Positions& rows) const {
  Matrix taken(rows.size(), columns_);
  for (size_t i = 0; i < rows.size(); ++i) std::copy_n((*this)[rows[i]], columns_, taken[i]);
  return taken;
}

std::vector<double> Matrix::observed(size_t column) const {
  std::vector<double> values(rows_);
  size_t count = 0;
  for (size_t row = 0; row < rows_; ++row) {
    values[count] = (*this)[row][column];
    count += is_missing(values[count]) ? 0 : 1;
  }
  values.resize(count);
  return values;
}

}  // namespace odx
