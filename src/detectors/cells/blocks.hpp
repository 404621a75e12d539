// Arranges the columns of a wide table, in a way that does not depend on their order.
#pragma once

#include <vector>

#include "base/context.hpp"
#include "base/matrix.hpp"

namespace odx {

// Only columns of one district are compared with each other, which keeps the cost linear in the
// columns. `columns` are put in an order that follows from their cells in `sample`, and cut into
// districts.
std::vector<Positions> column_districts(const Matrix& sample, Positions columns);

// Parts a district of the centred columns of `rows` into blocks small enough for one mixture,
// keeping the most correlated together.
std::vector<Positions> correlated_blocks(const Matrix& rows, const Positions& district);

}  // namespace odx
