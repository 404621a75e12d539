// A sample of rows that needs no seed.
#pragma once

#include "base/context.hpp"
#include "base/matrix.hpp"

namespace odx {

// Up to `most` rows, picked and ordered by a hash of their ranks within the columns. Reordering the
// rows or columns, or changing a column's units, gives the same rows in the same order, bar the
// choice among equal rows. Any leading part of the result is a fair sample too.
Positions canonical_sample(const Matrix& values, size_t most, const Context& context);

}  // namespace odx
