// Ids and times that a batch writes otherwise than the model's rows did, so that the two are not
// matched. Each may also be truly different, so it is reported and not mended.
#pragma once

#include "checks/batch_check.hpp"
#include "model/model.hpp"

namespace odx {

std::optional<BatchProblem> unmatched_ids(const Model& model, const Patients& batch);
std::optional<BatchProblem> unmatched_times(const Model& model, const Rows& batch);

}  // namespace odx
