#include "schema/read/layout.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "schema/read/headings.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// Where a title and the real header can be.
constexpr size_t opening_rows = 20;

// Trimmed; "" unless the column holds text.
std::string_view cell_label(const Column& column, size_t row) {
  if (!column.has_labels() || column.codes[row] < 0) return {};
  return trimmed(column.labels[column.codes[row]]);
}

bool is_blank_cell(const Column& column, size_t row) {
  return column.has_labels() ? means_missing(cell_label(column, row)) : column.is_null(row);
}

double cell_number(const Column& column, size_t row) {
  if (column.has_labels()) return parse_number(cell_label(column, row)).value();
  if (column.is_null(row) || column.type == ColumnType::boolean) return missing_real;
  return column.has_reals() ? column.reals[row] : static_cast<double>(column.integers[row]);
}

// Whether the heading, or nearly every one of the first cells, holds fields parted by `mark`.
bool holds_fields(const Column& column, char mark) {
  const auto fields = [mark](std::string_view text) {
    return 1 + std::count(text.begin(), text.end(), mark);
  };
  size_t filled = 0;
  size_t parted = 0;
  for (size_t row = 0; row < std::min(column.size(), 10 * opening_rows); ++row) {
    const std::string_view label = cell_label(column, row);
    filled += label.empty() ? 0 : 1;
    const bool is_parted = fields(label) > (mark == ',' ? 2 : 1);
    parted += is_parted && !parse_number(label).is_number() ? 1 : 0;
  }
  return (mark != ',' && fields(trimmed(column.name)) > 2) ||
         (parted > 0 && 5 * parted > 4 * filled);
}

void require_separated(const Table& table) {
  const Column& first = table.columns[0];
  if (starts_with(bare_heading(first.name), "sep=")) {
    fail(Fault::data,
         "the file's first line, \"sep=\", was read as its header; skip that line, and ",
         "read the rest with the separator that it names");
  }
  for (const auto& [mark, words] : {std::pair{';', "semicolons"}, std::pair{'\t', "tabs"},
                                    std::pair{'|', "bars"}, std::pair{',', "commas"}}) {
    const bool is_in_heading = mark != ',' && trimmed(first.name).find(mark) != std::string::npos;
    if ((table.columns.size() > 1 && !is_in_heading) || !holds_fields(first, mark)) continue;
    fail(Fault::data, "the file's fields seem to be separated by ", words, ", but were read as ",
         "one column; read it with that separator",
         mark == ';' ? " (in R, read.csv2; in sqlite3, .separator ; before .import)" : "");
  }
}

void require_line_ends(const Table& table) {
  for (const Column& column : table.columns) {
    if (table.rows > 0 || trimmed(column.name).find('\r') == std::string_view::npos) continue;
    fail(Fault::data, "the whole file was read as its header, since its lines end in a carriage ",
         "return alone; save it again as CSV with Windows or Unix line ends");
  }
}

// A name that a reader makes up for a column with none: "", X.1, V2, ...3, ?_4, "Unnamed: 5".
bool is_made_up(std::string_view heading) {
  heading = heading.substr(0, heading.find_last_not_of("0123456789._?: ") + 1);
  return is_one_of(heading, {"", "x", "v", "c", "col", "column", "field", "unnamed"});
}

// Whether every cell of the row is a word, and some stand above columns of numbers.
bool looks_like_header(const Table& table, size_t row) {
  size_t words = 0;
  size_t above_numbers = 0;
  for (const Column& column : table.columns) {
    if (!is_missing(cell_number(column, row))) return false;
    if (means_missing(cell_label(column, row))) continue;
    ++words;
    size_t numbers = 0;
    size_t filled = 0;
    for (size_t below = row + 1; below < std::min(table.rows, row + opening_rows); ++below) {
      filled += is_blank_cell(column, below) ? 0 : 1;
      numbers += is_missing(cell_number(column, below)) ? 0 : 1;
    }
    above_numbers += numbers > 0 && 5 * numbers >= 4 * filled ? 1 : 0;
  }
  return above_numbers > 0 && words >= 2 && 2 * words > table.columns.size();
}

// "# of visits" is a heading too, and "#1001" an id, so the rows below must bear it out.
void require_no_comment_on_top(const Table& table) {
  const Column& first = table.columns[0];
  if (table.rows < 2 || !starts_with(bare_heading(first.name), "#")) return;
  const auto is_comment = [&](size_t row) {
    return starts_with(cell_label(first, row), "#") && !is_blank_cell(first, row);
  };
  const bool is_text = !is_blank_cell(first, 0) && is_missing(cell_number(first, 0));
  const bool is_alone = table.columns.size() == 1 && is_text && !is_comment(0);
  if (!is_alone && !looks_like_header(table, 0) && (!is_comment(0) || is_comment(table.rows - 1)))
    return;
  fail(Fault::data,
       "a comment that starts with # was read as the header; skip the lines above the ",
       "real header (in R, comment.char = \"#\"; in sqlite3, .import --skip)");
}

void require_header_on_top(const Table& table, const Context& context) {
  const size_t made_up = count_if(
      table.columns, [](const Column& column) { return is_made_up(bare_heading(column.name)); });
  if (2 * made_up < table.columns.size()) return;
  for (size_t row = 0; row < std::min(table.rows, opening_rows); ++row) {
    if (!looks_like_header(table, row)) continue;
    fail(Fault::data, table.row_name(row, context.first_row), " seems to be the header: most ",
         "columns have no name, and it holds words above numbers. Read the file with that row as ",
         "its header, skipping any title above it (in R, skip = ; in sqlite3, .import --skip)");
  }
}

// The rows whose label in this column passes `test`.
template <class Test>
Positions rows_labelled(const Column& column, const Test& test) {
  const auto passes = [&](int64_t code) { return code >= 0 && test(column.labels[code]); };
  if (!any_of(all_positions(column.labels.size()), passes)) return {};
  return positions_where(column.size(), [&](uint32_t row) { return passes(column.codes[row]); });
}

// The rows in which enough of the columns repeat their heading. `repeats` has those of each column.
Positions rows_of_headings(const std::vector<Positions>& repeats) {
  std::vector<double> all;
  for (const Positions& rows : repeats) all.insert(all.end(), rows.begin(), rows.end());
  Positions rows;
  for (const auto& [row, columns] : value_counts(std::move(all))) {
    if (is_header_row(columns, repeats.size())) rows.push_back(static_cast<uint32_t>(row));
  }
  return rows;
}

bool holds_a_measurement(const Table& table, size_t row) {
  return any_of(table.columns, [row](const Column& column) {
    // A heading may be a number, which R writes as X2024.
    const bool could_be_heading = any_of(column.name, is_digit) &&
                                  column.name.find(trimmed(column.text(row))) != std::string::npos;
    return !is_missing(cell_number(column, row)) && !could_be_heading;
  });
}

Positions find_header_rows(const Table& table) {
  std::vector<Positions> repeats(table.columns.size());
  for (size_t i = 0; i < repeats.size(); ++i) {
    const std::string_view heading = bare_heading(table.columns[i].name);
    if (parse_number(heading).is_number()) continue;
    repeats[i] = rows_labelled(
        table.columns[i], [heading](std::string_view label) { return are_alike(label, heading); });
  }
  // A heading that other rows hold too is a category, as "smoker" is under "smoker".
  const size_t candidates = rows_of_headings(repeats).size();
  for (Positions& rows : repeats) {
    if (rows.size() > candidates) rows.clear();
  }
  Positions rows = filtered(rows_of_headings(repeats),
                            [&](uint32_t row) { return !holds_a_measurement(table, row); });
  // In a single column, a category may well be named as the column is.
  if (table.columns.size() == 1 && 10 * rows.size() > table.rows) rows.clear();
  return rows;
}

bool says_total(std::string_view label) {
  if (label.size() < 3 || is_digit(label[0])) return false;
  label = trimmed(label);
  drop_end(label, ":");
  return is_one_of(label, {"total", "totals", "grand total", "sum", "all", "summe", "gesamt"});
}

enum class Summary : uint8_t { sum, neutral, own };

// What one cell is to the rest of its column. A blank or a mean suits any row.
Summary summary_in(const Column& column, size_t total_row) {
  const double total = cell_number(column, total_row);
  if (is_missing(total)) {
    const std::string_view label = cell_label(column, total_row);
    const bool is_filler = says_total(label) || label == "-";
    return is_filler || is_blank_cell(column, total_row) ? Summary::neutral : Summary::own;
  }
  double sum = 0;
  size_t cells = 0;
  size_t terms = 0;
  const double* reals = column.has_reals() ? column.reals.data() : nullptr;
  for (size_t row = 0, rows = column.size(); row < rows; ++row) {
    const double value = reals != nullptr ? reals[row] : cell_number(column, row);
    if (row == total_row || is_missing(value)) continue;
    sum += value;
    ++cells;
    terms += value != 0 ? 1 : 0;
  }
  const auto is_near = [total](double value) {
    return std::abs(value - total) <= 0.002 * std::abs(total);
  };
  if (total != 0 && terms >= 3 && is_near(sum)) return Summary::sum;
  return is_near(sum / static_cast<double>(cells)) || is_near(sum) ? Summary::neutral
                                                                   : Summary::own;
}

// One count can equal the sum of the others by chance, so the sums must outnumber the cells that
// are the row's own. A label in doubt, as "ALL" is, being also a leukaemia, counts as one of those.
bool holds_totals(const Table& table, size_t row, bool is_in_doubt) {
  size_t sums = 0;
  size_t own = is_in_doubt ? 1 : 0;
  size_t unread = table.columns.size();
  for (const Column& column : table.columns) {
    if (sums + unread-- <= own) break;
    const Summary summary = summary_in(column, row);
    sums += summary == Summary::sum ? 1 : 0;
    own += summary == Summary::own ? 1 : 0;
  }
  return sums > own;
}

}  // namespace

Positions find_totals_row(const Table& table) {
  constexpr size_t most_tried = 4;
  size_t tried = 0;
  for (const Column& labelled : table.columns) {
    Positions rows = rows_labelled(labelled, says_total);
    if (rows.size() != 1 || ++tried > most_tried) continue;
    if (holds_totals(table, rows[0], is_one_of(cell_label(labelled, rows[0]), {"all"})))
      return rows;
  }
  // In another language, or with no label, totals show by their place and by two sums or more.
  const auto towers = [](const Column& column) {
    double opening = 0;
    for (size_t row = 0; row < std::min(column.size() - 1, opening_rows); ++row) {
      opening += std::fmax(cell_number(column, row), 0);
    }
    return opening > 0 && cell_number(column, column.size() - 1) >= 0.99 * opening;
  };
  if (table.rows < 10 || std::count_if(table.columns.begin(), table.columns.end(), towers) < 2)
    return {};
  const auto last = static_cast<uint32_t>(table.rows - 1);
  return holds_totals(table, last, true) ? Positions{last} : Positions{};
}

void require_sound_layout(const Table& table, const Context& context) {
  if (table.columns.empty()) return;
  require_line_ends(table);
  require_no_comment_on_top(table);
  require_separated(table);
  require_header_on_top(table, context);
}

std::string single_column_advice(const Table& table) {
  if (table.columns.size() != 1 || !table.columns[0].has_labels()) return "";
  return "The table has only one column. If its file has more, a title above the header or another "
         "separator has misled the reader.";
}

bool lacks_header(const Schema& schema) {
  size_t numeric = 0;
  size_t named_by_value = 0;
  bool ascends = true;  // as years, wavelengths and X1, X2, ... do
  double before = -1;
  for (const Feature& feature : schema.features) {
    if (feature.categorical || feature.is_watched) continue;
    ++numeric;
    std::string_view heading = bare_heading(schema.sources[feature.source].heading);
    drop_start(heading, "X");
    const double value = plain_number(heading);
    const double reach = feature.high - feature.low;
    if (!(value >= feature.low - reach && value <= feature.high + reach)) continue;
    ++named_by_value;
    ascends = ascends && value > before && std::floor(value) == value;
    before = value;
  }
  return 2 * named_by_value > numeric && !ascends;
}

bool repeats_heading(const Column& column, size_t row) {
  return are_alike(cell_label(column, row), bare_heading(column.name));
}

ForeignRows find_foreign_rows(const Table& table) {
  return {find_header_rows(table), find_totals_row(table)};
}

Table with_blank_rows(Table table, const ForeignRows& rows) {
  for (Column& column : table.columns) {
    for (const Positions* positions : {&rows.headers, &rows.totals}) {
      for (const uint32_t row : *positions) {
        if (!column.reals.empty()) column.reals[row] = missing_real;
        if (!column.integers.empty()) column.integers[row] = missing_integer;
        if (!column.codes.empty()) column.codes[row] = missing_code;
      }
    }
  }
  return table;
}

size_t count_filled_rows(const Table& table) {
  return count_if(all_positions(table.rows), [&](uint32_t row) {
    return !all_of(table.columns, [row](const Column& each) { return is_blank_cell(each, row); });
  });
}

}  // namespace odx
