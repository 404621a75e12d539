#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "checks/fit_notes.hpp"
#include "schema/infer/infer_column.hpp"
#include "schema/infer/watched.hpp"
#include "schema/read/assemble.hpp"
#include "schema/read/breaches.hpp"
#include "schema/read/headings.hpp"
#include "schema/read/layout.hpp"
#include "schema/read/lines.hpp"
#include "schema/read/pairs.hpp"
#include "schema/read/row_notes.hpp"
#include "schema/records/records.hpp"

namespace odx {
namespace {

void require_rows_and_columns(const Table& table, size_t filled_rows) {
  if (table.columns.empty()) fail(Fault::data, "the table has no columns");
  if (table.columns.size() > limits::columns) {
    fail(Fault::limit, "the table has ", table.columns.size(), " columns, past the limit of ",
         limits::columns);
  }
  if (filled_rows < 2) {
    fail(Fault::data, "a fit needs at least 2 rows, but the table has ", filled_rows,
         filled_rows < table.rows ? " with any value" : "");
  }
}

// Each column is inferred alone, and again if the table's shape then gives it a role. An error
// waits until then, since the column may be set aside.
class ColumnRoles {
 public:
  ColumnRoles(const WholeTable& whole, const SchemaOptions& options, std::vector<Source>& sources)
      : requests(column_requests(without_limits(options), sources)),
        columns(sources.size()),
        whole_(whole),
        unread_(sources),
        sources_(sources),
        errors_(sources.size()) {
    infer(all_positions(sources.size()));
  }

  void adopt(const Records& records) {
    const std::vector<Request> before =
        std::exchange(requests, column_requests(records.options, unread_));
    const Positions changed = positions_where(requests.size(), [&](size_t i) {
      return requests[i].role != before[i].role || requests[i].limits.are_given();
    });
    infer(changed);
    for (const uint32_t i : changed)
      columns[i].has_inferred_role = requests[i].role != before[i].role;
    for (const auto& [i, reason] : records.set_aside) {
      errors_[i].reset();
      columns[i] = {};
      columns[i].reason = reason;
      sources_[i].role = Role::ignored;
      sources_[i].note = concat("set aside: ", reason_text(reason));
    }
  }

  // The first column's error is the one reported, whichever thread came upon its own first.
  void require_no_error() const {
    for (const std::optional<Error>& error : errors_) {
      if (error) fail(error->fault(), error->what());
    }
  }

  std::vector<Request> requests;
  std::vector<InferredColumn> columns;

 private:
  // They name columns or tests, which only the table's shape will tell.
  static SchemaOptions without_limits(SchemaOptions options) {
    options.limits.clear();
    return options;
  }

  void infer(const Positions& chosen) {
    constexpr size_t cells_a_chunk = 50'000;
    const size_t grain = cells_a_chunk / whole_.table.rows;
    parallel_each(whole_.context, "reading columns", chosen.size(), grain, [&](size_t at, size_t) {
      const size_t i = chosen[at];
      sources_[i] = unread_[i];
      errors_[i].reset();
      try {
        columns[i] = infer_column(whole_.table.columns[i], requests[i], whole_, sources_[i]);
      } catch (const Error& error) {
        errors_[i] = error;
      }
    });
  }

  const WholeTable& whole_;
  std::vector<Source> unread_;
  std::vector<Source>& sources_;
  std::vector<std::optional<Error>> errors_;
};

void require_features(const std::vector<InferredColumn>& inferred_columns,
                      const std::vector<Request>& requests, const Schema& schema,
                      const Table& table) {
  bool has_feature = schema.is_long();
  bool has_weight = has_feature;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    const Source& source = schema.sources[i];
    if (source.role <= Role::categorical) {
      has_feature = true;
      has_weight = has_weight || requests[i].weight != 0.0;
      continue;
    }
    const Reason reason = inferred_columns[i].reason;
    const bool recodes_in_vain =
        requests[i].missing && reason != Reason::none && reason < Reason::constant;
    if (requests[i].weight || recodes_in_vain) {
      fail(Fault::option, requests[i].weight ? "weights" : "missing", " names ",
           in_quotes(source.name), ", which is set aside (", reason_text(reason),
           "); name it in features to use it");
    }
  }
  if (!has_feature) {
    const std::string advice = single_column_advice(table);
    const std::string list = set_aside_list(inferred_columns, schema);
    if (list.empty()) fail(Fault::data, "no column is left to use: each has another role");
    fail(Fault::data, "no column is left to use. Set aside: ", list,
         ". To use a column, name it in features", advice.empty() ? "" : ". ", advice);
  }
  if (!has_weight) fail(Fault::option, "weights are all 0; give at least one feature more");
}

void read_groups(const std::vector<Array<int32_t>>& columns, TrainingSet& set) {
  if (columns.empty()) return;
  Schema& schema = set.schema;
  std::set<std::vector<int32_t>> seen;
  std::vector<int32_t> codes;
  for (size_t row = 0; row < columns[0].size(); ++row) {
    if (gather_codes(columns, row, codes)) seen.insert(codes);
    if (seen.size() > limits::categories) {
      fail(Fault::limit, "by makes more groups than the limit of ", limits::categories);
    }
  }
  schema.group_codes.assign(seen.begin(), seen.end());
  for (const std::vector<int32_t>& group : schema.group_codes) {
    std::string& label = schema.groups.emplace_back();
    for (size_t i = 0; i < group.size(); ++i) {
      label.append(i == 0 ? "" : ", ").append(schema.groupings[i].categories.labels[group[i]]);
    }
  }
  set.rows.group = find_groups(schema, columns);
}

// The id, time, outcome, effect and `by` columns.
void read_other_roles(const WholeTable& whole, const std::vector<Request>& requests,
                      const std::vector<InferredColumn>& inferred_columns, TrainingSet& set) {
  Schema& schema = set.schema;
  std::vector<Array<int32_t>> group_columns;
  for (uint32_t i = 0; i < inferred_columns.size(); ++i) {
    const Source& source = schema.sources[i];
    if (source.role == Role::id || source.role == Role::effect) {
      (source.role == Role::id ? schema.id : schema.effect) = source.name;
      (source.role == Role::id ? set.rows.id : set.rows.effect) =
          carried_column(whole.table.columns[i], source, whole.table, whole.context);
    } else if (source.role == Role::time) {
      schema.time = source.name;
      schema.time_is_date = source.rules.dates != DateOrder::none;
    } else if (source.role == Role::outcome) {
      schema.outcome = source.name;
      schema.outcomes = inferred_columns[i].feature.categories;
      set.rows.outcome = inferred_columns[i].cells.codes();
    }
    if (!requests[i].is_grouping) continue;
    schema.by.push_back(source.name);
    schema.groupings.push_back({i, inferred_columns[i].feature.categories});
    group_columns.push_back(inferred_columns[i].cells.codes());
  }
  read_groups(group_columns, set);
}

void read_features(const WholeTable& whole, const std::vector<Request>& requests,
                   std::vector<InferredColumn>& inferred_columns, TrainingSet& set,
                   RowNotes& notes) {
  Schema& schema = set.schema;
  std::vector<Cells> cells;
  for (uint32_t i = 0; i < inferred_columns.size(); ++i) {
    if (schema.sources[i].role > Role::categorical) continue;
    Feature& feature = schema.features.emplace_back(std::move(inferred_columns[i].feature));
    feature.name = schema.sources[i].name;
    feature.source = i;
    feature.weight = feature.is_watched ? 0 : requests[i].weight.value_or(1);
    notes.add_surprises(feature.name, cells.emplace_back(std::move(inferred_columns[i].cells)));
  }
  Matrix values = assemble_values(schema, cells, whole.table, whole.context);
  set.rows.breaches = take_out_breaches(schema, values);
  set.rows.values = std::make_shared<const Matrix>(std::move(values));
  set.rows.unseen.resize(cells.size());
}

void note_foreign_rows(const ForeignRows& foreign, const Table& table, Schema& schema,
                       RowNotes& notes, Context& context) {
  for (const uint32_t row : foreign.headers) notes.add(row, header_row_note);
  if (!foreign.headers.empty()) {
    note_openly(concat("The header is repeated in ", counted(foreign.headers.size(), "row"),
                       ", first in ", table.row_name(foreign.headers[0], context.first_row),
                       ". Such rows count as blank."),
                schema, context);
  }
  for (const uint32_t row : foreign.totals) {
    notes.add(row, "this row holds the totals of the others, and counts as blank");
    note_openly(
        concat("The totals in ", table.row_name(row, context.first_row), " count as a blank row."),
        schema, context);
  }
}

void note_reader_faults(const Table& table, bool has_text, Schema& schema, Context& context) {
  if (lacks_header(schema)) {
    note_openly(
        "The columns' names look like values. If the file has no header, its first row was "
        "taken for one: add a header, or read it as having none.",
        schema, context);
  }
  const std::string advice = single_column_advice(table);
  if (has_text && !advice.empty()) note_openly(advice, schema, context);
}

}  // namespace

TrainingSet read_training_table(const Table& table, const SchemaOptions& options,
                                Context& context) {
  require_sound_layout(table, context);
  const ForeignRows foreign = find_foreign_rows(table);
  std::optional<Table> cleared;
  if (!foreign.headers.empty() || !foreign.totals.empty())
    cleared = with_blank_rows(table, foreign);
  const Table& unsplit = cleared ? *cleared : table;

  TrainingSet set;
  Schema& schema = set.schema;
  schema.filled_rows = count_filled_rows(unsplit);
  require_rows_and_columns(unsplit, schema.filled_rows);
  schema.sources = name_sources(unsplit);
  SchemaOptions asked = options;
  const std::optional<Table> split = with_pairs_split(unsplit, schema.sources, asked);
  const Table& cases = split ? *split : unsplit;
  const WholeTable whole{cases, schema.filled_rows, context};
  ColumnRoles roles(whole, asked, schema.sources);
  const std::vector<Request>& requests = roles.requests;
  std::vector<InferredColumn>& inferred_columns = roles.columns;
  const Records records = infer_records({whole, requests, inferred_columns, schema.sources}, asked);
  roles.adopt(records);
  roles.require_no_error();
  for (const std::string& note : records.notes) note_openly(note, schema, context);
  schema.time = records.options.time;
  if (records.options.values_from) schema.long_form.emplace();
  require_features(inferred_columns, requests, schema, cases);

  RowNotes notes(cases.rows);
  note_foreign_rows(foreign, cases, schema, notes, context);
  note_columns(inferred_columns, schema, context);
  watch_columns(inferred_columns, options.watches && !schema.is_long(), schema, context);
  read_other_roles(whole, requests, inferred_columns, set);
  note_marking_constants(cases, set.rows, schema, context);
  read_features(whole, requests, inferred_columns, set, notes);
  const auto column_of = [&](const Source& source) -> const Column& {
    return cases.columns[&source - schema.sources.data()];
  };
  read_lines(schema, cases, column_of, context, set.rows, notes);
  if (schema.is_long()) {
    learn_labels_of_lines(set, context);
    set_test_limits(asked.limits, *schema.long_form);
    note_sentinels_of_tests(set.rows, schema, context);
  }
  const bool has_text =
      !schema.is_long() && (inferred_columns[0].stray_cells > 0 || schema.features[0].categorical);
  note_reader_faults(cases, has_text, schema, context);
  set.rows.notes = notes.column();
  set.rows.keys = cases.keys;
  return set;
}

}  // namespace odx
