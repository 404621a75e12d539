// The rows that one call asks about: new or training rows, all of them or a selection.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace odx {

// The options `rows` and `id`.
struct Selection {
  std::optional<std::vector<int64_t>> rows;
  std::optional<std::vector<std::string>> ids;
  bool is_by_row = false;  // whether the verb has these options, and so answers for each row apart

  bool is_given() const { return rows || ids; }
  static Selection read(Options& options);
};

// What a cursor tells a verb that sees only a part of the table.
struct TablePart {
  Positions training_rows;  // those to answer for, where there is no table
  std::function<std::vector<std::string>(const Context&)> changed_columns;  // of the whole table
};

struct Batch {
  bool is_training = false;
  Positions positions;  // of each row in the table that it came from
  Rows rows;
  // Of a part of a new table with patients: the whole of it, in which their other rows are.
  std::shared_ptr<const Rows> whole{};

  // With `table` null, of the training rows.
  static Batch read(const Model& model, const Table* table, const Selection& selection, Needs needs,
                    Context& context);
  // Of a batch that is a whole table.
  Batch select(const Model& model, const Selection& selection, const Context& context) const;
  // Some of these rows, counted within the batch.
  Batch take(const Positions& chosen) const;
  size_t size() const { return positions.size(); }

  // Each row with what it leaves out among all the model's rows: itself if it is a training row,
  // and the rows of its id. With `leave_twin_out`, a new row that has no id also leaves out one
  // training row that equals it.
  Queries queries(const Model& model, bool leave_twin_out) const;

  // A result that begins with `row` and, if the model has one, `id`; it has a row for each element
  // of `chosen`, which counts within the batch.
  Table start_result(const Model& model, const Positions& chosen, const Context& context) const;
};

// Without this note, an audit of a fit's sample would pass for one of the whole table.
void note_sample(const Model& model, Context& context);

}  // namespace odx
