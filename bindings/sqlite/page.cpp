#include "page.hpp"

#include <algorithm>

#include "json_writer.hpp"

namespace odx_sql {

Page::Page(const Verb& verb, Owned<odx_table> result, std::optional<Origin> origin,
           std::string remark, StoredRowids* stored)
    : verb_(verb),
      result_(std::move(result)),
      size_(odx_table_row_count(result_.get())),
      origin_(std::move(origin)),
      remark_(std::move(remark)),
      stored_(stored),
      positions_(result_.get(), "row") {
  columns_.reserve(verb.columns.size());
  for (const std::string_view declared : verb.columns) {
    const std::string name(declared_name(declared));
    const ResultColumn column(result_.get(), name.c_str());
    columns_.emplace_back(meaning_of(name, column), column);
  }
}

Page::Meaning Page::meaning_of(std::string_view name, const ResultColumn& column) const {
  if (!column.exists())
    return name == "note" && !remark_.empty() ? Meaning::remark : Meaning::plain;
  if (name == "row") return origin_ ? Meaning::row : Meaning::training_row;
  if (name == "id" && origin_ && origin_->ids) return Meaning::id;
  return name == "neighbour_row" ? Meaning::training_row : Meaning::plain;
}

Cell Page::cell(size_t line, size_t column) const {
  const auto& [meaning, values] = columns_[column];
  if (meaning == Meaning::remark) return Cell::of_text(remark_);
  const Cell cell = values[line];
  if (meaning == Meaning::plain || cell.is_null()) return cell;
  if (meaning == Meaning::training_row) return stored_->at(cell.integer);
  if (meaning == Meaning::id) return (*origin_->ids)[position(line)];
  return origin_->keys_are_rowids ? Cell::of_integer(origin_->keys[position(line)]) : Cell();
}

std::string Page::more(size_t line) const {
  std::vector<std::string_view> declared(verb_.columns.size());
  std::transform(verb_.columns.begin(), verb_.columns.end(), declared.begin(), declared_name);
  JsonWriter json;
  json.open('{');
  json.members(columns_except(result(), declared), line);
  json.close('}');
  return json.finish();
}

std::string Page::identity(size_t line) const {
  if (!positions_.exists()) return std::to_string(line);
  const size_t row = position(line);
  size_t first = line;
  while (first > 0 && position(first - 1) == row) --first;
  return (origin_ ? std::to_string(origin_->keys[row]) : std::to_string(row)) + "/" +
         std::to_string(line - first);
}

std::vector<uint32_t> Page::lines_like(size_t column, size_t hash) {
  if (indexes_.count(column) == 0) {
    std::vector<std::pair<size_t, uint32_t>> index;
    for (uint32_t line = 0; line < size_; ++line) {
      const Cell value = cell(line, column);
      if (!value.is_null()) index.emplace_back(value.loose_hash(), line);
    }
    std::sort(index.begin(), index.end());
    indexes_.emplace(column, std::move(index));
  }
  const auto& index = indexes_[column];
  std::vector<uint32_t> lines;
  auto at = std::lower_bound(index.begin(), index.end(), std::pair(hash, uint32_t{0}));
  for (; at != index.end() && at->first == hash; ++at) lines.push_back(at->second);
  return lines;
}

}  // namespace odx_sql
