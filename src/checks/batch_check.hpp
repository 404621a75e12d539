// Whether a new batch is still like the training rows, column by column.
#pragma once

#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

struct BatchProblem {
  std::string name;     // the column
  std::string problem;  // one word
  std::string detail;   // a sentence that quotes no cell
};

// At most one problem a column. Cheap enough to run on every batch that is scored.
std::vector<BatchProblem> check_batch(const Schema& schema, const Rows& batch, Context& context);

// The result of odx_check. A feature that `batch` lacks is a problem here, not an error.
Table check_table(const Schema& schema, const Table& batch, Context& context);

}  // namespace odx
