// Rows of doubles, stored row after row. NaN marks a missing cell.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "base/ranges.hpp"

namespace odx {

constexpr double missing_real = std::numeric_limits<double>::quiet_NaN();
inline bool is_missing(double value) { return std::isnan(value); }

inline bool has_missing(const double* cells, size_t count) {
  bool any = count > 0 && is_missing(cells[0]);
  for (; count > 1; count -= 2) any |= std::isunordered(cells[count - 1], cells[count - 2]);
  return any;
}

// Leaves the values that are not missing, in their order.
void drop_missing(std::vector<double>& values);

// Lets a vector grow without writing zeros that are about to be overwritten.
template <class T>
struct UnsetAllocator : std::allocator<T> {
  template <class U>
  struct rebind {
    using other = UnsetAllocator<U>;
  };
  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) == 0) {
      ::new (static_cast<void*>(place)) U;
    } else {
      ::new (static_cast<void*>(place)) U(std::forward<Arguments>(arguments)...);
    }
  }
};

// A vector whose elements are unset until written, unless a fill value is given.
template <class T>
using Array = std::vector<T, UnsetAllocator<T>>;

class Matrix {
 public:
  Matrix() = default;
  // The cells are unset.
  Matrix(size_t rows, size_t columns) : rows_(rows), columns_(columns), cells_(rows * columns) {}
  Matrix(size_t rows, size_t columns, double fill)
      : rows_(rows), columns_(columns), cells_(rows * columns, fill) {}

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  double* operator[](size_t row) { return cells_.data() + row * columns_; }
  const double* operator[](size_t row) const { return cells_.data() + row * columns_; }
  double* data() { return cells_.data(); }
  const double* data() const { return cells_.data(); }

  bool is_complete() const;
  Matrix take(const Positions& rows) const;
  // The cells of one column that are not missing.
  std::vector<double> observed(size_t column) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.rows_, self.columns_, self.cells_);
    archive.require(self.rows_ <= INT32_MAX && self.columns_ <= INT32_MAX &&
                    self.cells_.size() == self.rows_ * self.columns_);
  }

 private:
  friend struct Format1;
  size_t rows_ = 0;
  size_t columns_ = 0;
  Array<double> cells_;
};

}  // namespace odx
