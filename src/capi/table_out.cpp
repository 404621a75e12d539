// Reading a table.
#include "capi/handles.hpp"

namespace {

// A column that has nothing, for a position that has no column.
const odx::Column& column_at(const odx_table* table, size_t column) {
  static const odx::Column none{"", static_cast<odx::ColumnType>(ODX_TYPE_NONE), {}, {}, {}, {}};
  return column < odx_table_column_count(table) ? table->value.columns[column] : none;
}

template <class T>
const T* first_of(const odx::Array<T>& values) {
  return values.empty() ? nullptr : values.data();
}

}  // namespace

size_t odx_table_row_count(const odx_table* table) {
  return table == nullptr ? 0 : table->value.rows;
}

size_t odx_table_column_count(const odx_table* table) {
  return table == nullptr ? 0 : table->value.columns.size();
}

size_t odx_table_find(const odx_table* table, const char* name) {
  const odx::Column* found =
      table == nullptr || name == nullptr ? nullptr : table->value.find(name);
  return found == nullptr ? odx_table_column_count(table) : found - table->value.columns.data();
}

const char* odx_table_name(const odx_table* table, size_t column) {
  return column < odx_table_column_count(table) ? column_at(table, column).name.c_str() : nullptr;
}

odx_type odx_table_type(const odx_table* table, size_t column) {
  return static_cast<odx_type>(column_at(table, column).type);
}

const double* odx_table_reals(const odx_table* table, size_t column) {
  return first_of(column_at(table, column).reals);
}

const int64_t* odx_table_integers(const odx_table* table, size_t column) {
  return first_of(column_at(table, column).integers);
}

const int32_t* odx_table_codes(const odx_table* table, size_t column) {
  return first_of(column_at(table, column).codes);
}

size_t odx_table_label_count(const odx_table* table, size_t column) {
  return column_at(table, column).labels.size();
}

const char* odx_table_label(const odx_table* table, size_t column, size_t code) {
  const odx::Strings& labels = column_at(table, column).labels;
  return code < labels.size() ? labels[code].data() : nullptr;
}

const char* odx_table_text(const odx_table* table, size_t column, size_t row) {
  const odx::Array<int32_t>& codes = column_at(table, column).codes;
  return row < codes.size() && codes[row] >= 0 ? odx_table_label(table, column, codes[row])
                                               : nullptr;
}
