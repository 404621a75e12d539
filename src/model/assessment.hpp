// Sends each row of a batch to the screen of its group.
#pragma once

#include <vector>

#include "explain/explanations.hpp"
#include "model/batch.hpp"

namespace odx {

// One verdict a row. Training rows cost nothing.
std::vector<Verdict> judge(const Model& model, const Batch& batch, const Context& context);

// Verdicts with each feature's part in them.
Explanations explain_rows(const Model& model, const Batch& batch, const Context& context);

// Each group's cutoffs; empty for a group with no screen.
std::vector<Cutoffs> group_cutoffs(const Model& model, const Levels& levels,
                                   const Context& context);

// The group of a row of the batch, or -1.
inline int32_t group_of(const Rows& rows, size_t row) {
  return rows.group.empty() ? 0 : rows.group[row];
}

}  // namespace odx
