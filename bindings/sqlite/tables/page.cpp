#include "tables/page.hpp"

#include <algorithm>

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
  if (name == "note" && !origin_ && positions_.exists()) return Meaning::training_note;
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
  if (meaning == Meaning::training_note) {
    return training_note(line, values.exists() || remark_.empty() ? cell : Cell::of_text(remark_));
  }
  if (meaning == Meaning::plain || cell.is_null()) return cell;
  if (meaning == Meaning::training_row) return stored_->at(cell.integer);
  if (meaning == Meaning::id) return (*origin_->ids)[position(line)];
  return origin_->keys_are_rowids ? Cell::of_integer(origin_->keys[position(line)]) : Cell();
}

Cell Page::training_note(size_t line, const Cell& own) const {
  note_ = stored_->doubt_about(position(line));
  if (note_.empty()) return own;
  if (!own.is_null()) note_.append("; ").append(own.bytes);
  return Cell::of_text(note_);
}

std::string Page::more(size_t line) const {
  std::vector<std::string_view> declared(verb_.columns.size());
  std::transform(verb_.columns.begin(), verb_.columns.end(), declared.begin(), declared_name);
  std::string json = "{";
  add_line(json, result(), line, declared);
  return json + '}';
}

std::string Page::identity(size_t line) const {
  if (!positions_.exists()) return std::to_string(line);
  const size_t row = position(line);
  size_t first = line;
  while (first > 0 && position(first - 1) == row) --first;
  return (origin_ ? std::to_string(origin_->keys[row]) : std::to_string(row)) + "/" +
         std::to_string(line - first);
}

std::vector<uint32_t> Page::lines_with(const Match& match) {
  const auto continues_row = [&](uint32_t line) {
    return line > 0 && line < size_ && position(line) == position(line - 1);
  };
  const auto [entry, is_new] = indexes_.try_emplace(match.column);
  auto& index = entry->second;
  if (is_new) {
    Core core;
    for (uint32_t line = 0; line < size_; ++line) {
      if (!continues_row(line)) index.emplace_back(cell(line, match.column).id_key(core), line);
    }
    std::sort(index.begin(), index.end());
  }
  std::vector<uint32_t> lines;
  for (const std::string& key : match.keys) {
    auto at = std::lower_bound(index.begin(), index.end(), std::pair(key, uint32_t{0}));
    for (; at != index.end() && at->first == key; ++at) {
      lines.push_back(at->second);
      while (continues_row(lines.back() + 1)) lines.push_back(lines.back() + 1);
    }
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

}  // namespace odx_sql
