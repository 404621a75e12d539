// The findings of a batch, for odx_cells and the report.
#pragma once

#include <unordered_set>

#include "batch/assessment.hpp"
#include "explain/cell_reason.hpp"

namespace odx {

struct FindingOptions {
  bool all = false;  // also the ordinary cells
  std::unordered_set<std::string> reviewed;

  // Reads `reviewed`.
  static FindingOptions read(Options& options);
};

// The surest error first. A finding's `row` counts within the batch.
std::vector<CellFinding> find_cells(const Model& model, const Batch& batch,
                                    const FindingOptions& options, const Context& context);

}  // namespace odx
