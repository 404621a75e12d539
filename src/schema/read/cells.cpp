#include "schema/read/cells.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "table/partial_dates.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// Such a column is read by its labels, which can carry remarks.
bool has_partial_dates(const Column& column, const CellRules& rules) {
  const auto is_partial = [](auto number) {
    return partial_date_of_number(static_cast<double>(number)).has_value();
  };
  if (column.type == ColumnType::integer && rules.years >= YearCells::integers) {
    return any_of(column.integers, is_partial);
  }
  return column.type == ColumnType::real && rules.years >= YearCells::reals &&
         any_of(column.reals, is_partial);
}

uint64_t typed_cell_bits(const Column& column, size_t row) {
  if (column.has_reals()) return cell_bits(column.reals[row]);
  return column.type == ColumnType::integer ? column.integers[row] : column.codes[row];
}

Column labelled_copy(const Column& column) {
  Column copy = Column::of_codes({}, Array<int32_t>(column.size(), missing_code), {});
  std::unordered_map<uint64_t, int32_t> seen;
  for (size_t row = 0; row < copy.codes.size(); ++row) {
    if (column.is_null(row)) continue;
    const auto [place, is_new] = seen.try_emplace(typed_cell_bits(column, row), 0);
    if (is_new) place->second = copy.labels.add(column.text(row));
    copy.codes[row] = place->second;
  }
  return copy;
}

// Hosts often give each row a label of its own. Null if too few of them repeat for this to pay.
std::unique_ptr<Column> without_repeated_labels(const Column& column) {
  constexpr size_t few = 2048;
  if (column.number_labels > 0) return nullptr;
  if (column.labels.size() < (column.type == ColumnType::text ? 64 : few)) return nullptr;
  auto copy = std::make_unique<Column>(Column::of_codes({}, column.codes, {}));
  std::unordered_map<std::string_view, int32_t> seen;
  for (size_t row = 0; row < copy->codes.size(); ++row) {
    int32_t& code = copy->codes[row];
    if (code < 0) continue;
    const auto [place, is_new] = seen.try_emplace(column.labels[code], 0);
    if (is_new) place->second = copy->labels.add(place->first);
    if (seen.size() > few + row / 8) return nullptr;
    code = place->second;
  }
  return copy;
}

template <class Read>
bool copy_cells(size_t begin, size_t end, double* out, size_t stride, const Read& read) {
  bool too_large = false;
#pragma GCC unroll 4
  for (size_t row = begin; row < end; ++row, out += stride) {
    const double value = read(row);
    too_large |= std::abs(value) > limits::magnitude;
    *out = value;
  }
  return !too_large;
}

// A column's own dates may show which comes first in 01/02/2024. They decide if the fit's did not.
// If the two disagree, such a date is an error, since a part of the column may not show it.
void heed_own_date_order(const Labelled& labelled, const CellRules& rules,
                         std::vector<Cell>& cells) {
  Votes votes;
  Positions ambiguous;
  for (uint32_t code = 0; code < cells.size(); ++code) {
    if (is_missing(cells[code].value) && cells[code].remark != Remark::ambiguous_date) continue;
    const std::string_view label = labelled.label(code);
    if (is_all_digits(label.substr(0, 4))) continue;  // the year comes first
    const DateText date = parse_date(label);
    votes.add(date.day_first, date.month_first, labelled.count(code));
    if (date.is_ambiguous()) ambiguous.push_back(code);
  }
  if (!votes.first_wins() && !votes.second_wins()) return;
  CellRules own = rules;
  own.dates = votes.first_wins() ? DateOrder::day_first : DateOrder::month_first;
  if (own.dates == rules.dates) return;
  for (const uint32_t code : ambiguous) {
    cells[code] = rules.dates == DateOrder::unknown
                      ? read_number(labelled.label(code), labelled.number(code), own)
                      : Cell{missing_real, Remark::turned_date};
  }
}

// Gives the labels at `codes` the values past `known`, one for each key, in the order of the keys.
void number_unseen(const Labelled& labelled, const std::vector<size_t>& codes, size_t known,
                   std::vector<Cell>& cells, std::vector<std::string>& unseen) {
  std::map<std::string, std::vector<size_t>> by_key;
  for (const size_t code : codes) by_key[category_key(labelled.label(code))].push_back(code);
  for (const auto& [key, spellings] : by_key) {
    std::string_view least = labelled.label(spellings[0]);
    for (const size_t code : spellings) {
      least = std::min(least, labelled.label(code));
      cells[code] = {static_cast<double>(known + unseen.size()),
                     is_utf8(key) ? Remark::unseen : Remark::not_utf8};
    }
    unseen.emplace_back(least);
  }
}

}  // namespace

Labelled::Labelled(const Column& column) : given_(&column) {
  converted_ = column.has_labels() ? without_repeated_labels(column)
                                   : std::make_unique<Column>(labelled_copy(column));
  counts_.assign(this->column().labels.size(), 0);
  for (const int32_t code : this->column().codes) {
    if (code >= 0) ++counts_[code];
  }
}

std::string_view Labelled::label(size_t code) const { return trimmed(column().labels[code]); }

NumberText Labelled::number(size_t code) const {
  NumberText number = parse_number(label(code));
  number.is_typed = was_number(code) || !given_->has_labels();
  if (was_number(code)) number.with_comma = number.with_point;
  return number;
}

Cells::Cells(Labelled labelled, std::vector<Cell> by_label)
    : labelled_(std::move(labelled)), by_label_(std::move(by_label)) {
  for (const Cell& cell : by_label_) gravest_ = std::max(gravest_, cell.remark);
}

Cells Cells::of_numbers(const Column& column, const CellRules& rules) {
  if (!column.has_labels() && column.type != ColumnType::boolean &&
      !has_partial_dates(column, rules)) {
    Cells cells;
    cells.typed_ = &column;
    if (!rules.missing_numbers.empty() || rules.dates != DateOrder::none) cells.rules_ = &rules;
    return cells;
  }
  Labelled labelled(column);
  std::vector<Cell> cells(labelled.size());
  for (size_t code = 0; code < cells.size(); ++code) {
    if (labelled.count(code) == 0) continue;
    const std::string_view label = labelled.label(code);
    cells[code] = read_number(label, labelled.number(code), rules);
  }
  if (rules.dates != DateOrder::none) heed_own_date_order(labelled, rules, cells);
  return {std::move(labelled), std::move(cells)};
}

Cells Cells::of_categories(const Column& column, const CellRules& rules, const Categories& known,
                           std::vector<std::string>& unseen) {
  Labelled labelled(column);
  std::vector<Cell> cells(labelled.size());
  std::vector<size_t> unknown;
  for (size_t code = 0; code < cells.size(); ++code) {
    const std::string_view label = labelled.label(code);
    if (labelled.count(code) == 0 || rules.is_missing_label(label)) continue;
    cells[code].value = known.find(labelled.column().labels[code]);
    if (cells[code].value < 0) unknown.push_back(code);
  }
  if (!unknown.empty()) number_unseen(labelled, unknown, known.labels.size(), cells, unseen);
  return {std::move(labelled), std::move(cells)};
}

bool Cells::copy(size_t begin, size_t end, double* out, size_t stride) const {
  const Column& source = column();
  const auto recoded = [&](double value) {
    return rules_ == nullptr ? value : rules_->recoded(value);
  };
  if (labelled_) {
    return copy_cells(begin, end, out, stride,
                      [&](size_t row) {
                        const int32_t code = source.codes[row];
                        return code < 0 ? missing_real : by_label_[code].value;
                      }) &&
           gravest_ <= Remark::unseen;
  }
  if (source.has_reals() && rules_ == nullptr) {
    return copy_cells(begin, end, out, stride,
                      [reals = source.reals.data()](size_t row) { return reals[row]; });
  }
  if (source.has_reals()) {
    return copy_cells(begin, end, out, stride,
                      [&](size_t row) { return recoded(source.reals[row]); });
  }
  return copy_cells(begin, end, out, stride, [&](size_t row) {
    const int64_t value = source.integers[row];
    return value == missing_integer ? missing_real : recoded(static_cast<double>(value));
  });
}

std::vector<double> Cells::observed() const {
  std::vector<double> values;
  if (!labelled_ && typed_->has_reals() && rules_ == nullptr) {
    values.assign(typed_->reals.data(), typed_->reals.data() + typed_->reals.size());
  } else {
    values.resize(column().size());
    copy(0, values.size(), values.data(), 1);
  }
  drop_missing(values);
  return values;
}

Column Cells::watched_values(bool are_dates) const {
  Array<double> values(column().size());
  copy(0, values.size(), values.data(), 1);
  for (size_t row = 0; row < values.size(); ++row) {
    double& value = values[row];
    if (remark(row) == Remark::partial_date) value = missing_real;
    if (!(std::abs(value) > limits::magnitude)) continue;
    value = are_dates ? missing_real : std::copysign(limits::magnitude, value);
  }
  return Column::of_reals({}, std::move(values));
}

Array<int32_t> Cells::codes() const {
  Array<int32_t> codes = column().codes;
  for (int32_t& code : codes) {
    const double value = code < 0 ? missing_real : by_label_[code].value;
    code = is_missing(value) ? missing_code : static_cast<int32_t>(value);
  }
  return codes;
}

bool Cells::has_surprises() const { return gravest_ >= Remark::partial_date; }

bool Cells::has_limits() const {
  return any_of(by_label_, [](const Cell& cell) { return cell.remark == Remark::limit; });
}

Remark Cells::remark(size_t row) const {
  if (!labelled_ || column().codes[row] < 0) return Remark::none;
  return by_label_[column().codes[row]].remark;
}

std::string Cells::quoted(size_t row) const { return quoted_cell(column().text(row)); }

void Cells::require_readable(const std::string& name, const Table& table,
                             const Context& context) const {
  for (size_t row = 0; row < table.rows; ++row) {
    double value = 0;
    copy(row, row + 1, &value, 1);
    if (!(std::abs(value) > limits::magnitude) && remark(row) <= Remark::unseen) continue;
    const std::string place =
        concat(table.row_name(row, context.first_row), " of ", in_quotes(name));
    if (remark(row) == Remark::not_utf8) fail_on_encoding(place);
    if (remark(row) == Remark::ambiguous_date) {
      fail(Fault::data, place, " is ", quoted(row),
           ", which could have the day or the month first; write the dates as 2024-01-31");
    }
    if (remark(row) == Remark::turned_date) {
      fail(Fault::data, place, " is ", quoted(row),
           ", and other dates in the column have the day and the month the other way round than in "
           "the fit; write the dates as 2024-01-31");
    }
    if (remark(row) == Remark::ambiguous_year) {
      fail(Fault::data, place, " is ", quoted(row),
           ", which could have the year first or last; write the dates as 2024-01-31");
    }
    if (remark(row) == Remark::ambiguous_century) {
      fail(Fault::data, place, " is ", quoted(row),
           ", and the column does not tell the century of a two-digit year; write the dates as "
           "2024-01-31");
    }
    if (remark(row) == Remark::ambiguous_number) {
      fail(Fault::data, place, " is ", quoted(row), ", where the ",
           quoted(row).find(',') == std::string::npos ? "point" : "comma",
           " could be a decimal mark or a thousands mark; write the numbers plainly, or fit with "
           "the option decimal set to \",\" or \".\"");
    }
    if (std::isinf(value)) {
      fail(Fault::data, place, " is infinite; correct it or make it missing");
    }
    fail(Fault::limit, place, " is ", value, ", past the limit of ", limits::magnitude,
         " in size; correct it or make it missing");
  }
}

void fail_on_encoding(const std::string& place) {
  fail(Fault::data, place, " is not UTF-8 text; save the file as UTF-8, or name its encoding when ",
       "you read it");
}

}  // namespace odx
