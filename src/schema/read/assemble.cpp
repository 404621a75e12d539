#include "schema/read/assemble.hpp"

#include <algorithm>
#include <atomic>

#include "base/error.hpp"
#include "table/text.hpp"

namespace odx {

Matrix assemble_values(const Schema& schema, const std::vector<Cells>& cells, const Table& table,
                       const Context& context) {
  const size_t width = cells.size();
  Matrix values(table.rows, width);
  // A block of rows stays in the cache while each column is written into it.
  const size_t block = std::max<size_t>(128, 4096 / std::max<size_t>(width, 1));
  std::atomic<bool> is_readable{true};
  const auto fill = [&](size_t begin, size_t end, size_t /*worker*/) {
    for (size_t first = begin; first < end; first += block) {
      const size_t last = std::min(end, first + block);
      for (size_t j = 0; j < width; ++j) {
        if (!cells[j].copy(first, last, values[first] + j, width)) is_readable = false;
      }
    }
  };
  parallel_for(context, "reading rows", table.rows, 16 * block, std::cref(fill));
  for (size_t j = 0; j < width && !is_readable; ++j) {
    cells[j].require_readable(schema.features[j].name, table, context);
  }
  return values;
}

Column carried_column(const Column& column, const Source& source, const Table& table,
                      const Context& context) {
  if (!column.has_labels()) {
    Column copy = column;
    copy.name = source.name;
    return copy;
  }
  for (size_t row = 0; row < table.rows; ++row) {
    if (column.codes[row] < 0 || is_utf8(column.labels[column.codes[row]])) continue;
    fail_on_encoding(
        concat(table.row_name(row, context.first_row), " of ", in_quotes(source.name)));
  }
  return column.take(all_positions(table.rows), source.name);
}

bool gather_codes(const std::vector<Array<int32_t>>& columns, size_t row,
                  std::vector<int32_t>& codes) {
  codes.clear();
  for (const Array<int32_t>& column : columns) codes.push_back(column[row]);
  return std::find(codes.begin(), codes.end(), missing_code) == codes.end();
}

std::vector<int32_t> find_groups(const Schema& schema, const std::vector<Array<int32_t>>& columns) {
  if (columns.empty()) return {};
  std::vector<int32_t> groups(columns[0].size(), missing_code);
  const auto& known = schema.group_codes;
  std::vector<int32_t> codes;
  for (size_t row = 0; row < groups.size(); ++row) {
    gather_codes(columns, row, codes);
    const auto place = std::lower_bound(known.begin(), known.end(), codes);
    if (place != known.end() && *place == codes) {
      groups[row] = static_cast<int32_t>(place - known.begin());
    }
  }
  return groups;
}

}  // namespace odx
