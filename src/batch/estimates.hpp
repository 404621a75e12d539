// What the verbs and the report ask about a numeric outcome, and about the reasons for a proposal.
#pragma once

#include "batch/batch.hpp"
#include "cbr/support.hpp"

namespace odx {

// Refuses a model whose outcome is a measurement.
void require_classes(const Model& model, std::string_view what);

// One a row, whatever its status. `decisions` are those of `propose`.
std::vector<Estimate> estimate_rows(const Model& model, const Batch& batch,
                                    const Decisions& decisions, const Context& context);

// For a measurement, a contest has only precedents, and an amount is in the outcome's units.
Support support_rows(const Model& model, const Batch& batch, const Decisions& decisions,
                     const Context& context);

}  // namespace odx
