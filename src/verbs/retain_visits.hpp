// odx_cbr_retain for a long table, in which a case is the lines of one patient and time.
#pragma once

#include "model/model.hpp"

namespace odx {

// `added` are the rows that were read from `table`.
Model retain_visits(const Model& model, const Table& table, const Rows& added, bool corrects,
                    Context& context);

}  // namespace odx
