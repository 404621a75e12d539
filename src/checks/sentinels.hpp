// Finds codes for "missing" that sit among the measurements.
#pragma once

#include <vector>

#include "schema/infer/set_aside.hpp"

namespace odx {

struct Sentinels {
  std::vector<double> codes;  // ascending
  size_t count = 0;           // of the cells that hold them
};

// Piles of 0, -1, 999 and their like, or runs such as 7 to 9, that lie apart from the other values.
// `high` is the 97.5% quantile.
Sentinels find_sentinels(const Numbers& numbers, double high);

}  // namespace odx
