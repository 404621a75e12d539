// Parts the columns of a wide table into groups that are modelled apart, so that the cost grows
// only in proportion to the columns.
#pragma once

#include <vector>

#include "detectors/cells/state_tree.hpp"

namespace odx {

// `features` in an order that follows from their values, whatever their order in the table.
Positions canonical_order(const std::vector<BinnedColumn>& columns, Positions features);

// Groups of at most `widest` of `features`, which keep the most correlated together.
std::vector<Positions> correlated_groups(const std::vector<BinnedColumn>& columns,
                                         const Positions& features, size_t widest);

}  // namespace odx
