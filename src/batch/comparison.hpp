// Holds a new batch against the training rows: column by column, in each group of `by`, and in a
// long table test by test.
#pragma once

#include "checks/batch_check.hpp"
#include "model/model.hpp"

namespace odx {

// At most one problem for each column, group and test. Cheap enough to run on every batch.
std::vector<BatchProblem> check_batch(const Model& model, const Rows& batch, Context& context);

// A column that `batch` lacks is a problem here, not an error.
std::vector<BatchProblem> check_table(const Model& model, const Table& batch, Context& context);

// Each name once.
std::vector<std::string> changed_names(const std::vector<BatchProblem>& problems);

}  // namespace odx
