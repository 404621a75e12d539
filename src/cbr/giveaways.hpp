// Columns that give the outcome away, as one that was filled in after the diagnosis does.
#pragma once

#include "cbr/metric/grid.hpp"

namespace odx {

// Names them in a note.
void note_giveaways(const Cases& cases, const Precedents& precedents, const Grid& grid,
                    Context& context);

}  // namespace odx
