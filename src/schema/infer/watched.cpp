#include "schema/infer/watched.hpp"

#include "base/error.hpp"
#include "checks/fit_notes.hpp"

namespace odx {
namespace {

// Whether one column's day comes first in 19 of 20 rows that have both. Ten rows keep an order by
// chance once in 500 times.
bool keep_an_order(const Column& a, const Column& b) {
  size_t both = 0;
  size_t before = 0;
  size_t after = 0;
  for (size_t row = 0; row < a.size() && 7 * std::min(before, after) <= a.size(); ++row) {
    const double days = std::floor(b.reals[row]) - std::floor(a.reals[row]);
    both += is_missing(days) ? 0 : 1;
    before += days > 0 ? 1 : 0;
    after += days < 0 ? 1 : 0;
  }
  return both >= 10 && 7 * std::min(before, after) <= both;
}

void watch(InferredColumn& column, Source& source, const char* purpose) {
  column.feature.is_watched = true;
  column.cells = Cells::of_numbers(*column.watchable, CellRules());
  source.role = Role::numeric;
  source.note += concat("; watched for ", purpose);
}

}  // namespace

void watch_columns(std::vector<InferredColumn>& columns, bool has_cell_model, Schema& schema,
                   Context& context) {
  const Positions dates = positions_where(columns.size(), [&](uint32_t i) {
    return columns[i].watchable && columns[i].feature.is_date;
  });
  std::vector<std::string> constants;
  std::vector<std::string> ordered;
  for (uint32_t i = 0; i < columns.size(); ++i) {
    InferredColumn& column = columns[i];
    Source& source = schema.sources[i];
    if (!column.watchable) continue;
    const auto is_partner = [&](uint32_t other) {
      return other != i && keep_an_order(*column.watchable, *columns[other].watchable);
    };
    if (has_cell_model && source.constant) {
      watch(column, source, "another value");
      constants.push_back(source.name);
    } else if (has_cell_model && any_of(dates, is_partner)) {
      watch(column, source, "a date out of order");
      ordered.push_back(source.name);
    } else if (column.feature.limits.are_given()) {
      watch(column, source, "a value outside its limits");
    }
  }
  const auto note = [&](const char* what, const std::vector<std::string>& names) {
    if (names.empty()) return;
    note_openly(concat("Still watched for ", what, ": ", quoted_list(names), "."), schema, context);
  };
  note("a value far from the constant", constants);
  note("dates out of order", ordered);
}

}  // namespace odx
