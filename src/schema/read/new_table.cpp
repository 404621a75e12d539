#include <algorithm>
#include <list>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "checks/fit_notes.hpp"
#include "schema/infer/infer_column.hpp"
#include "schema/read/assemble.hpp"
#include "schema/read/breaches.hpp"
#include "schema/read/headings.hpp"
#include "schema/read/layout.hpp"
#include "schema/read/lines.hpp"
#include "schema/read/pairs.hpp"
#include "schema/read/row_notes.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

class NewTableReader {
 public:
  NewTableReader(const Schema& schema, const Table& table, Needs needs, Context& context)
      : schema_(schema),
        table_(table),
        needs_(needs),
        context_(context),
        finder_(table),
        notes_(table.rows) {}

  Rows read() && {
    cells_.reserve(schema_.features.size());
    rows_.unseen.resize(schema_.features.size());
    for (const Source& source : schema_.sources) read_source(source);
    Matrix values = assemble_values(schema_, cells_, table_, context_);
    if (needs_.group) read_groups();
    const auto column_of = [&](const Source& source) -> const Column& {
      // As without its id, a wide row can be judged without its time.
      if (!schema_.is_long()) {
        if (const Column* times = finder_.find(source)) return *times;
        return parts_.emplace_back(Column::of_reals({}, Array<double>(table_.rows, missing_real)));
      }
      return require(source, source.role == Role::time ? "as the time" : "for its results");
    };
    read_lines(schema_, table_, column_of, context_, rows_, notes_);
    require_times_as_in_training();
    // Or a visit would not be known for the model's own of that day.
    if (schema_.span.has_whole_days)
      for (double& time : rows_.times) time = std::floor(time);
    clear_header_rows(values);
    note_limits();
    note_totals();
    rows_.breaches = take_out_breaches(schema_, values);
    rows_.values = std::make_shared<const Matrix>(std::move(values));
    rows_.notes = notes_.column();
    rows_.keys = table_.keys;
    return std::move(rows_);
  }

 private:
  void read_source(const Source& source) {
    if (source.role <= Role::categorical) {
      read_feature(source);
    } else if (source.role == Role::id) {
      rows_.id = carried(source);
    } else if (source.role == Role::effect && needs_.outcome) {
      rows_.effect = carried(source);
    } else if (source.role == Role::outcome && needs_.outcome) {
      rows_.outcome =
          label_cells(source, "as the outcome", schema_.outcomes, rows_.unseen_outcomes).codes();
    } else if (source.constant) {
      if (const Column* column = finder_.find(source)) note_departures(*column, source);
    }
  }

  void read_feature(const Source& source) {
    const size_t j = cells_.size();
    const Feature& feature = schema_.features[j];
    if (feature.is_watched) return read_watched(source, feature);
    const Column& given = require(source, "as a feature");
    const Part part = source.rules.part;
    const Column& column =
        part == Part::whole ? given : parts_.emplace_back(part_of_pairs(given, part));
    cells_.push_back(feature.categorical ? Cells::of_categories(column, source.rules,
                                                                feature.categories, rows_.unseen[j])
                                         : Cells::of_numbers(column, source.rules));
    if (notes_.add_surprises(feature.name, cells_.back()) > 0) wordy_.emplace_back(j, &column);
  }

  void read_watched(const Source& source, const Feature& feature) {
    const Column* given = finder_.find(source);
    if (given != nullptr && source.constant) note_departures(*given, source);
    // An ambiguous date must not slip past its limits as a missing one.
    if (given != nullptr && feature.limits.are_given()) {
      Cells::of_numbers(*given, source.rules).require_readable(source.name, table_, context_);
    }
    parts_.push_back(given == nullptr
                         ? Column::of_reals({}, Array<double>(table_.rows, missing_real))
                         : Cells::of_numbers(*given, source.rules).watched_values(feature.is_date));
    cells_.push_back(Cells::of_numbers(parts_.back(), CellRules()));
  }

  const Column& require(const Source& source, std::string_view purpose) {
    if (const Column* column = finder_.find(source)) return *column;
    require_sound_layout(table_, context_);
    fail_as_absent(table_, source, purpose);
  }

  // Dates cannot be placed among times such as the days since enrolment, nor those among dates.
  void require_times_as_in_training() {
    // A number may count from 1970, as RSQLite stores a date or a time. SAS counts from ten years
    // earlier and Excel from seventy, and 202401310800 is no count at all. So a count is believed
    // only within five years of the model's dates.
    constexpr double reach = 5 * 365;
    for (const Source& source : schema_.sources) {
      if (source.name != schema_.time || source.rules.is_time) continue;
      const Column* times = finder_.find(source);
      const auto is_date = [&](size_t row) {
        return times->type == ColumnType::date || parse_date(trimmed(times->text(row))).is_date();
      };
      const auto is_of_other_kind = [&](size_t row) {
        const double time = rows_.times[row];
        if (!schema_.time_is_date)
          return (is_missing(time) || times->type == ColumnType::date) && is_date(row);
        const bool is_far = time < schema_.span.first - reach || time > schema_.span.last + reach;
        if (!is_far || times->type == ColumnType::date) return false;
        const double number = plain_number(trimmed(times->text(row)));
        return !is_missing(number) && days_of_yyyymmdd(number) != std::floor(time);
      };
      for (size_t row = 0; times != nullptr && row < table_.rows; ++row) {
        if (times->is_null(row) || !is_of_other_kind(row)) continue;
        fail(Fault::data, table_.row_name(row, context_.first_row), " of ", in_quotes(source.name),
             schema_.time_is_date
                 ? " is a plain number, but the model's times are dates, such as 2024-01-31"
                 : " is a date, but the model's times are plain numbers",
             "; give the time as it was in the fit");
      }
    }
  }

  void note_limits() {
    std::vector<std::string> names;
    for (size_t j = 0; j < cells_.size(); ++j) {
      if (cells_[j].has_limits()) names.push_back(schema_.features[j].name);
    }
    if (!names.empty()) context_.note(concat(limits_note, " in ", quoted_list(names), "."));
  }

  // The row stays as it is, since it takes the other rows to tell that it holds totals.
  void note_totals() {
    for (const uint32_t row : find_totals_row(table_)) {
      context_.note(concat("The totals in ", table_.row_name(row, context_.first_row),
                           " are read as a case like any other; leave that row out."));
    }
  }

  void clear_header_rows(Matrix& values) {
    const size_t width = used_features(schema_).size();
    if (wordy_.empty() || !is_header_row(wordy_.size(), width)) return;
    for (size_t row = 0; row < table_.rows; ++row) {
      const size_t repeats = count_if(wordy_, [&](const auto& wordy) {
        return cells_[wordy.first].remark(row) != Remark::none &&
               repeats_heading(*wordy.second, row);
      });
      if (!is_header_row(repeats, width)) continue;
      std::fill_n(values[row], values.columns(), missing_real);
      if (!rows_.outcome.empty()) rows_.outcome[row] = missing_code;
      notes_.replace(row, header_row_note);
    }
  }

  std::optional<Column> carried(const Source& source) {
    const Column* column = finder_.find(source);
    if (column == nullptr) return std::nullopt;
    return carried_column(*column, source, table_, context_);
  }

  Cells label_cells(const Source& source, std::string_view purpose, const Categories& known,
                    std::vector<std::string>& unseen) {
    Cells cells = Cells::of_categories(require(source, purpose), source.rules, known, unseen);
    if (cells.has_surprises()) cells.require_readable(source.name, table_, context_);
    return cells;
  }

  void read_groups() {
    std::vector<Array<int32_t>> columns;
    for (const Grouping& grouping : schema_.groupings) {
      const Source& source = schema_.sources[grouping.source];
      std::vector<std::string> unseen;
      const Cells cells = label_cells(source, "for its groups", grouping.categories, unseen);
      notes_.add_surprises(source.name, cells);
      columns.push_back(cells.codes());
    }
    rows_.group = find_groups(schema_, columns);
  }

  void note_departures(const Column& column, const Source& source) {
    const Labelled labelled(column);
    std::vector<bool> departs(labelled.size());
    for (size_t code = 0; code < labelled.size(); ++code) {
      const std::string_view label = labelled.label(code);
      if (source.rules.is_missing_label(label) ||
          constant_hash(label, source.rules) == source.constant)
        continue;
      const Cell cell = read_number(label, labelled.number(code), source.rules);
      departs[code] = cell_bits(cell.value) != source.constant;
    }
    for (size_t row = 0; row < table_.rows; ++row) {
      const int32_t code = labelled.column().codes[row];
      if (code < 0 || !departs[code]) continue;
      notes_.add(row, source.name, quoted_cell(labelled.label(code)), CellNote::unlike_constant);
    }
  }

  const Schema& schema_;
  const Table& table_;
  Needs needs_;
  Context& context_;
  ColumnFinder finder_;
  RowNotes notes_;
  std::list<Column> parts_;  // of pairs, and watched values; `cells_` refers to them
  std::vector<Cells> cells_;
  // The features that have a stray word or an unseen category.
  std::vector<std::pair<size_t, const Column*>> wordy_;
  Rows rows_;
};

}  // namespace

Rows read_new_table(const Schema& schema, const Table& table, Needs needs, Context& context) {
  return NewTableReader(schema, table, needs, context).read();
}

}  // namespace odx
