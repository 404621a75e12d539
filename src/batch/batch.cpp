#include "batch/batch.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"

namespace odx {
namespace {

Positions chosen_by_position(const std::vector<int64_t>& rows, size_t count, int64_t first_row) {
  Positions chosen;
  chosen.reserve(rows.size());
  for (const int64_t row : rows) {
    if (row < first_row || row - first_row >= static_cast<int64_t>(count)) {
      fail(Fault::option, "there is no row ", row, ": the table has ", counted(count, "row"),
           ", counted from ", first_row);
    }
    chosen.push_back(static_cast<uint32_t>(row - first_row));
  }
  return chosen;
}

// In the order of the ids, and for each in the order of the rows.
Positions chosen_by_id(const std::vector<std::string>& ids, const Patients& patients) {
  const auto& by_row = patients.by_row();
  std::unordered_map<int32_t, Positions> found;
  std::vector<int32_t> wanted;
  std::vector<bool> is_wanted(by_row.size(), false);
  for (const std::string& id : ids) {
    const auto key = id_key(Column::of_texts("", {id}), 0);
    const int32_t patient = key ? patients.find(*key) : -1;
    if (patient < 0) fail(Fault::option, "no row has the id ", in_quotes(id));
    if (!is_wanted[patient]) wanted.push_back(patient);
    is_wanted[patient] = true;
  }
  for (uint32_t row = 0; row < by_row.size(); ++row) {
    if (by_row[row] >= 0 && is_wanted[by_row[row]]) found[by_row[row]].push_back(row);
  }
  Positions chosen;
  for (const int32_t patient : wanted) {
    chosen.insert(chosen.end(), found[patient].begin(), found[patient].end());
  }
  return chosen;
}

Positions chosen_rows(const Model& model, const Rows& rows, const Selection& selection,
                      const Context& context) {
  if (selection.rows) return chosen_by_position(*selection.rows, rows.size(), context.first_row);
  if (!model.schema.id) {
    fail(Fault::option, R"(the model was fitted without an "id"; choose by "rows" instead)");
  }
  if (!rows.id) {
    fail(Fault::data, "the rows lack the id column ", in_quotes(*model.schema.id),
         R"(; add it, or choose by "rows")");
  }
  return &rows == &model.rows ? chosen_by_id(*selection.ids, model.patients)
                              : chosen_by_id(*selection.ids, Patients(rows.id));
}

}  // namespace

Selection Selection::read(Options& options) {
  Selection selection{options.integers("rows"), options.labels("id"), true};
  if (selection.rows && selection.ids) fail(Fault::option, R"(give "rows" or "id", not both)");
  return selection;
}

void note_sample(const Model& model, Context& context) {
  if (model.rows.size() >= model.sampled_from.value_or(0)) return;
  context.note(concat("This answers for the fit's sample of ", counted(model.rows.size(), "row"),
                      ". For all ", counted(*model.sampled_from, "row"),
                      ", give the whole table."));
}

Batch Batch::read(const Model& model, const Table* table, const Selection& selection, Needs needs,
                  Context& context) {
  if (context.part != nullptr && !selection.is_by_row)
    fail(Fault::argument, "this verb needs the whole table, and cannot answer in parts");
  if (table == nullptr) note_sample(model, context);
  if (table == nullptr && (selection.is_given() || context.part != nullptr)) {
    Positions chosen = context.part != nullptr ? context.part->training_rows
                                               : chosen_rows(model, model.rows, selection, context);
    Rows rows = model.rows.take(chosen);
    return {true, std::move(chosen), std::move(rows)};
  }
  Rows rows = table == nullptr ? model.rows : read_new_table(model.schema, *table, needs, context);
  Batch whole{table == nullptr, all_positions(rows.size()), std::move(rows)};
  if (!selection.is_given()) return whole;
  return whole.select(model, selection, context);
}

Batch Batch::select(const Model& model, const Selection& selection, const Context& context) const {
  return take(chosen_rows(model, rows, selection, context));
}

Batch Batch::take(const Positions& chosen) const {
  const bool keeps_whole = !whole && !is_training && (rows.id || !rows.tests.empty());
  return {is_training, odx::take(positions, chosen), rows.take(chosen),
          keeps_whole ? std::make_shared<const Rows>(rows) : whole};
}

Queries Batch::queries(const Model& model, bool leave_twin_out) const {
  Queries queries{rows.values, std::vector<Exclusion>(size())};
  const RowFinder* finder = nullptr;
  for (size_t row = 0; row < size(); ++row) {
    Exclusion& exclusion = queries.exclusions[row];
    if (is_training) {
      exclusion = {static_cast<int32_t>(positions[row]), model.patients.of_row(positions[row])};
    } else if (const auto key = rows.id ? id_key(*rows.id, row) : std::nullopt) {
      exclusion.patient = model.patients.find(*key);
    } else if (leave_twin_out) {
      if (finder == nullptr)
        finder = &model.finder.get([&] { return RowFinder(model.schema, model.rows); });
      exclusion.row = finder->find(model.rows, rows, row);
    }
  }
  return queries;
}

Table Batch::start_result(const Model& model, const Positions& chosen,
                          const Context& context) const {
  Array<int64_t> numbers(chosen.size());
  for (size_t i = 0; i < chosen.size(); ++i) numbers[i] = positions[chosen[i]] + context.first_row;
  Table result{chosen.size(), {}, {}};
  constexpr size_t usual_width = 14;
  result.columns.reserve(usual_width);
  result.columns.push_back(Column::of_integers("row", std::move(numbers)));
  if (model.schema.id) {
    result.columns.push_back(rows.id ? rows.id->take(chosen, "id")
                                     : model.rows.id->nulls(chosen.size(), "id"));
  }
  return result;
}

}  // namespace odx
