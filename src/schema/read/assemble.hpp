// The steps that reading a training table and reading a new one share.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

// One column a feature, from `cells` in the same order.
Matrix assemble_values(const Schema& schema, const std::vector<Cells>& cells, const Table& table,
                       const Context& context);

// A column that is carried into results as it is, once its text is known to be UTF-8.
Column carried_column(const Column& column, const Source& source, const Table& table,
                      const Context& context);

// The codes of one row in each of the `by` columns; false if one is missing.
bool gather_codes(const std::vector<Array<int32_t>>& columns, size_t row,
                  std::vector<int32_t>& codes);
// Each row's group, from its codes in the `by` columns.
std::vector<int32_t> find_groups(const Schema& schema, const std::vector<Array<int32_t>>& columns);

class RowNotes {
 public:
  explicit RowNotes(size_t rows) : rows_(rows) {}
  void add(size_t row, const std::string& note);
  void replace(size_t row, const std::string& note);
  // For each stray word and unseen category. Returns how many there were.
  size_t add_surprises(const std::string& name, const Cells& cells);
  std::optional<Column> column() const;

 private:
  size_t rows_;
  std::map<size_t, std::string> notes_;
};

}  // namespace odx
