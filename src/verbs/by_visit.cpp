#include "verbs/by_visit.hpp"

namespace odx {
namespace {

Table table_of(const Model& model, const Rows& lines, const Visits& visits, const Positions& chosen,
               Context& context) {
  const std::vector<std::string> tests = mapped(model.of_visits->schema.sources, &Source::name);
  return visit_table(model.schema, lines, visits, chosen, tests, context);
}

// `rows` has, for each of the `lines`, the row by which `answer` knows its visit.
Table line_for_line(const Model& model, const Table& answer, const Positions& lines,
                    const Positions& rows, size_t row_count, int64_t first_row) {
  const auto from_zero = [&](int64_t row) { return static_cast<int32_t>(row - first_row); };
  const auto by_row =
      PositionLists::by_key(row_count, mapped(answer.find("row")->integers, from_zero));
  Positions taken;
  Array<int64_t> numbers;
  for (size_t i = 0; i < lines.size(); ++i) {
    taken.insert(taken.end(), by_row[rows[i]].begin(), by_row[rows[i]].end());
    numbers.resize(taken.size(), lines[i] + first_row);
  }
  Table result{taken.size(), {}, {}};
  result.add(Column::of_integers("row", std::move(numbers)));
  for (const Column& column : answer.columns) {
    if (column.name == "row") continue;
    result.add(column.take(taken, column.name));
    if (column.name != "neighbour_row") continue;
    for (int64_t& row : result.columns.back().integers) {
      row = model.visits.first_lines[row - first_row] + first_row;
    }
  }
  return result;
}

}  // namespace

Table answer_by_visit(const RowsVerb& verb, const Model& model, const Table* table,
                      const BatchOptions& asked, Options& options, Context& context) {
  const BatchOptions all{{{}, {}, true}, asked.changed};
  const CheckedBatch read =
      CheckedBatch::read(model, table, table == nullptr ? asked : all, {false, false}, context);
  const Batch& batch = read.batch;
  const bool is_chosen = table != nullptr && asked.selection.is_given();
  const Positions lines =
      is_chosen ? batch.select(model, asked.selection, context).positions : batch.positions;
  const Visits of_batch = table == nullptr ? Visits() : Visits(batch.rows, Patients(batch.rows.id));
  const Visits& visits = table == nullptr ? model.visits : of_batch;

  Positions rows = take(visits.of_line, lines);
  Positions chosen = rows;
  std::sort(chosen.begin(), chosen.end());
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  std::optional<Table> gathered;
  if (table != nullptr) {
    gathered = table_of(model, batch.rows, visits, chosen, context);
    for (uint32_t& row : rows)
      row = std::lower_bound(chosen.begin(), chosen.end(), row) - chosen.begin();
  }

  // The lines have been checked, test by test.
  const TablePart part{chosen, [&](const Context&) { return read.changed(); }};
  Context own = context;
  own.part = &part;
  options.withhold({"rows", "id"});
  const Table answer = verb.run(*model.of_visits, gathered ? &*gathered : nullptr, options, own);
  context.notes = own.notes;
  return line_for_line(model, answer, lines, rows, visits.size(), context.first_row);
}

Table answer_on_visits(const RowsVerb& verb, const Model& model, const Table* table, Needs needs,
                       Options& options, Context& context) {
  std::optional<Table> gathered;
  if (table != nullptr) {
    const Rows lines = Batch::read(model, table, {}, needs, context).rows;
    const Visits visits(lines, Patients(lines.id));
    gathered = table_of(model, lines, visits, all_positions(visits.size()), context);
  } else {
    note_sample(model, context);
  }
  Table answer = verb.run(*model.of_visits, gathered ? &*gathered : nullptr, options, context);
  if (answer.find("row") == nullptr) return answer;
  return line_for_line(model, answer, all_positions(model.rows.size()), model.visits.of_line,
                       model.visits.size(), context.first_row);
}

}  // namespace odx
