// The result of odx_explain: a row for each row and feature.
#pragma once

#include "batch/batch.hpp"
#include "explain/explanations.hpp"

namespace odx {

Table explanation_table(const Model& model, const Batch& batch, const Explanations& explanations,
                        const ExplainOptions& shown, const Context& context);

// The result column `feature`, from positions among the features.
Column feature_column(const Schema& schema, Array<int32_t> features);

}  // namespace odx
