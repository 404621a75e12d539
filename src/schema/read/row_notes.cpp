#include "schema/read/row_notes.hpp"

#include <array>
#include <unordered_map>

#include "base/error.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// By CellNote. Stored models hold these words. With the separator after it, each is longer than
// a quoted cell can be, so no cell can pass for the end of a clause.
constexpr std::array<std::string_view, 4> clause_endings = {
    ", which is not a number and counts as missing",
    ", a partial date, which counts as the middle of its year or month",
    ", a category that the model has not seen",
    ", unlike the constant value that it had in training"};
constexpr std::string_view clause_separator = "; ";
constexpr std::string_view more_clauses = "; and more";

std::string clause_opening(const std::string& column) { return in_quotes(column) + " is \""; }

}  // namespace

void RowNotes::add(size_t row, const std::string& note) {
  constexpr size_t longest = 400;
  std::string& text = notes_[row];
  if (text.size() < longest) {
    text.append(text.empty() ? "" : clause_separator).append(note);
  } else if (!ends_with(text, more_clauses)) {
    text += more_clauses;
  }
}

void RowNotes::add(size_t row, const std::string& column, const std::string& quoted_cell,
                   CellNote kind) {
  add(row,
      concat(in_quotes(column), " is ", quoted_cell, clause_endings.at(static_cast<size_t>(kind))));
}

void RowNotes::replace(size_t row, const std::string& note) { notes_[row] = note; }

size_t RowNotes::add_surprises(const std::string& name, const Cells& cells) {
  size_t count = 0;
  for (size_t row = 0; row < rows_ && cells.has_surprises(); ++row) {
    const Remark remark = cells.remark(row);
    if (remark == Remark::partial_date) add(row, name, cells.quoted(row), CellNote::partial_date);
    if (remark != Remark::stray && remark != Remark::unseen) continue;
    add(row, name, cells.quoted(row),
        remark == Remark::stray ? CellNote::stray_text : CellNote::unseen_category);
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

NotedColumns NotedColumns::of(std::string_view note, const Schema& schema) {
  NotedColumns noted{{}, ends_with(note, more_clauses)};
  const std::string text = concat(note, clause_separator);
  for (size_t start = 0, end = 0; (end = text.find(clause_separator, end)) != std::string::npos;) {
    const std::string_view clause = std::string_view(text).substr(start, end - start);
    end += clause_separator.size();
    for (size_t kind = 0; kind < clause_endings.size(); ++kind) {
      if (!ends_with(clause, clause_endings.at(kind))) continue;
      start = end;
      for (const Source& source : schema.sources) {
        if (!starts_with(clause, clause_opening(source.name))) continue;
        std::vector<std::string>& names = noted.by_kind[static_cast<CellNote>(kind)];
        if (!contains(names, source.name)) names.push_back(source.name);
      }
    }
  }
  return noted;
}

}  // namespace odx
