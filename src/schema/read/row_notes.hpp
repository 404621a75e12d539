// What reading a table has to say of each row. A model stores these notes as text, so this is also
// where they are taken apart again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

enum class CellNote : uint8_t { stray_text, partial_date, unseen_category, unlike_constant };

class RowNotes {
 public:
  explicit RowNotes(size_t rows) : rows_(rows) {}
  void add(size_t row, const std::string& note);
  void add(size_t row, const std::string& column, const std::string& quoted_cell, CellNote kind);
  void replace(size_t row, const std::string& note);
  // For each stray word and unseen category. Returns how many there were.
  size_t add_surprises(const std::string& name, const Cells& cells);
  std::optional<Column> column() const;

 private:
  size_t rows_;
  std::map<size_t, std::string> notes_;
};

// A row's note without the cells that it quotes.
struct NotedColumns {
  std::map<CellNote, std::vector<std::string>> by_kind;
  bool are_more = false;  // a long note is cut short

  static NotedColumns of(std::string_view note, const Schema& schema);
};

}  // namespace odx
