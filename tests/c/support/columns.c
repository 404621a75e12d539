#include "columns.h"

#include <string.h>

void add_reals_by(odx_table* table, const char* name, double (*cell)(size_t row)) {
  const size_t rows = odx_table_row_count(table);
  double* values = scratch(rows, sizeof *values);
  for (size_t row = 0; row < rows; ++row) values[row] = cell(row);
  assert_ok(odx_table_add_reals(context, table, name, values));
}

void add_text_by(odx_table* table, const char* name, const char* (*cell)(size_t row)) {
  const size_t rows = odx_table_row_count(table);
  const char** values = scratch(rows, sizeof *values);
  for (size_t row = 0; row < rows; ++row) values[row] = cell(row);
  assert_ok(odx_table_add_text(context, table, name, values));
}

void add_cells(odx_table* table, const char* name, const char* cells) {
  const size_t rows = odx_table_row_count(table);
  const char** values = scratch(rows, sizeof *values);
  const char* next = cells;
  for (size_t row = 0; row < rows; ++row) {
    const size_t length = strcspn(next, "|");
    values[row] = format("%.*s", (int)length, next);
    next = next[length] == '|' ? next + length + 1 : cells;
  }
  assert_ok(odx_table_add_text(context, table, name, values));
}

static double lab_value(size_t row) { return 10.5 + (double)row; }

odx_table* lab_table(size_t rows) {
  odx_table* table = new_table(rows);
  add_reals_by(table, "lab", lab_value);
  return table;
}

odx_table* lab_table_with(const char* cells) {
  size_t rows = 1;
  for (const char* c = cells; *c != '\0'; ++c) rows += *c == '|';
  odx_table* table = lab_table(rows);
  add_cells(table, "v", cells);
  return table;
}

odx_table* columns_of(const odx_model* model) {
  odx_table* result = NULL;
  assert_ok(odx_columns(context, model, NULL, &result));
  return keep_table(result);
}

size_t line_named(const odx_table* result, const char* name) {
  size_t line = 0;
  while (line < odx_table_row_count(result) && strcmp(text_at(result, "name", line), name) != 0) {
    ++line;
  }
  return line;
}

const char* role_of(const odx_model* model, const char* name) {
  const odx_table* columns = columns_of(model);
  return text_at(columns, "role", line_named(columns, name));
}

const char* note_of(const odx_model* model, const char* name) {
  const odx_table* columns = columns_of(model);
  return text_at(columns, "note", line_named(columns, name));
}

double value_read(const odx_model* model, const odx_table* rows, size_t row, const char* name) {
  const odx_table* lines = must(odx_explain, model, rows, format("{\"rows\": %zu}", row));
  return real_at(lines, "value", line_of(lines, (int64_t)row, name));
}

const char* label_read(const odx_model* model, const odx_table* rows, size_t row,
                       const char* name) {
  const odx_table* lines = must(odx_explain, model, rows, format("{\"rows\": %zu}", row));
  return text_at(lines, "category", line_of(lines, (int64_t)row, name));
}
