// Columns that are set aside, but in which a wrong value is still plain to see.
#pragma once

#include <vector>

#include "schema/infer/infer_column.hpp"

namespace odx {

// Makes features with no weight of the constants and dates that have limits. For a cell model it
// also takes the other constants, and the dates that keep an order with another column of dates.
// It adds to the notes that note_columns wrote.
void watch_columns(std::vector<InferredColumn>& columns, bool has_cell_model, Schema& schema,
                   Context& context);

}  // namespace odx
