#include "schema/read/assemble.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>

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

void RowNotes::add(size_t row, const std::string& note) {
  constexpr size_t longest = 400;
  constexpr std::string_view more = "; and more";
  std::string& text = notes_[row];
  if (text.size() < longest) {
    text.append(text.empty() ? "" : "; ").append(note);
  } else if (!ends_with(text, more)) {
    text += more;
  }
}

void RowNotes::replace(size_t row, const std::string& note) { notes_[row] = note; }

size_t RowNotes::add_surprises(const std::string& name, const Cells& cells) {
  size_t count = 0;
  for (size_t row = 0; row < rows_ && cells.has_surprises(); ++row) {
    const Remark remark = cells.remark(row);
    if (remark == Remark::partial_date) {
      add(row, concat(in_quotes(name), " is ", cells.quoted(row),
                      ", a partial date, which counts as the middle of its year or month"));
    }
    if (remark != Remark::stray && remark != Remark::unseen) continue;
    add(row, concat(in_quotes(name), " is ", cells.quoted(row),
                    remark == Remark::stray ? ", which is not a number and counts as missing"
                                            : ", a category that the model has not seen"));
    ++count;
  }
  return count;
}

std::optional<Column> RowNotes::column() const {
  if (notes_.empty()) return std::nullopt;
  Column column = Column::of_codes("note", Array<int32_t>(rows_, missing_code), {});
  std::unordered_map<std::string_view, int32_t> codes;
  for (const auto& [row, note] : notes_) {
    const auto [place, is_new] = codes.try_emplace(note, 0);
    if (is_new) place->second = column.labels.add(note);
    column.codes[row] = place->second;
  }
  return column;
}

}  // namespace odx
