// Columns that are set aside, but in which a wrong value is still plain to see.
#pragma once

#include <vector>

#include "schema/infer/infer_column.hpp"

namespace odx {

// Makes features with no weight of the constants, and of the dates that keep an order with another
// column of dates. Without a cell model it takes only those that have limits, as it does any date.
// It adds to the notes that note_columns wrote.
void watch_columns(std::vector<InferredColumn>& columns, bool has_cell_model, Schema& schema,
                   Context& context);

}  // namespace odx
