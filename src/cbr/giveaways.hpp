// Columns that give the outcome away, as one that was filled in after the diagnosis does.
#pragma once

#include "cbr/metric/grid.hpp"

namespace odx {

// Names them in a note. For a numeric outcome, `measured` has its values by case, and the classes
// are its grades; otherwise it is empty.
void note_giveaways(const Cases& cases, const Precedents& precedents, const Grid& grid,
                    const std::vector<double>& measured, Context& context);

}  // namespace odx
