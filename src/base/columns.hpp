// Work on each column of a matrix that is stored by row.
#pragma once

#include <functional>
#include <vector>

#include "base/context.hpp"
#include "base/matrix.hpp"

namespace odx {

// Calls `use` from any thread with each column's cells that are not missing, in row order. It may
// change them.
void for_each_column(const Matrix& matrix, const char* stage, const Context& context,
                     const std::function<void(size_t column, std::vector<double>& observed)>& use);

}  // namespace odx
