// The steps that reading a training table and reading a new one share.
#pragma once

#include <vector>

#include "schema/schema.hpp"

namespace odx {

// One column a feature, from `cells` in the same order.
Matrix assemble_values(const Schema& schema, const std::vector<Cells>& cells, const Table& table,
                       const Context& context);

// A column that is carried into results as it is, once its text is known to be UTF-8.
Column carried_column(const Column& column, const Source& source, const Table& table,
                      const Context& context);

// The codes of one row in each of the `by` columns; false if one is missing.
bool gather_codes(const std::vector<Array<int32_t>>& columns, size_t row,
                  std::vector<int32_t>& codes);
// Each row's group, from its codes in the `by` columns.
std::vector<int32_t> find_groups(const Schema& schema, const std::vector<Array<int32_t>>& columns);

}  // namespace odx
