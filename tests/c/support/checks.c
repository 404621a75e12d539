/* Reads results and asserts on them. */
#include <string.h>

#include "support.h"

static void fail_at(const char* message, const char* file, int line) {
  print_error("%s\n", message);
  _fail(file, line);
}

static size_t cell_column(const odx_table* table, const char* name, size_t row) {
  const size_t column = odx_table_find(table, name);
  if (column == odx_table_column_count(table) || row >= odx_table_row_count(table)) {
    fail_msg("the result has no row %zu of \"%s\"", row, name);
  }
  return column;
}

double real_at(const odx_table* table, const char* name, size_t row) {
  return odx_table_reals(table, cell_column(table, name, row))[row];
}

int64_t integer_at(const odx_table* table, const char* name, size_t row) {
  return odx_table_integers(table, cell_column(table, name, row))[row];
}

int flag_at(const odx_table* table, const char* name, size_t row) {
  return odx_table_codes(table, cell_column(table, name, row))[row];
}

const char* text_at(const odx_table* table, const char* name, size_t row) {
  const char* text = odx_table_text(table, cell_column(table, name, row), row);
  return text == NULL ? "" : text;
}

size_t count_flags(const odx_table* scores, size_t begin, size_t end) {
  size_t count = 0;
  for (size_t row = begin; row < end; ++row) count += flag_at(scores, "outlier", row) == 1;
  return count;
}

size_t line_of(const odx_table* explanation, int64_t row, const char* feature) {
  size_t line = 0;
  while (integer_at(explanation, "row", line) != row ||
         strcmp(text_at(explanation, "feature", line), feature) != 0) {
    ++line;
  }
  return line;
}

int has_note(const char* words) {
  for (size_t i = 0; i < odx_context_note_count(context); ++i) {
    if (strstr(odx_context_note(context, i), words) != NULL) return 1;
  }
  return 0;
}

void check_status(odx_status actual, odx_status expected, const char* words, const char* file,
                  int line) {
  const char* message = odx_context_error(context);
  if (actual == expected && strstr(message, words) != NULL) return;
  fail_at(format("wanted %s \"%s\", got %s \"%s\"", odx_status_name(expected), words,
                 odx_status_name(actual), message),
          file, line);
}

void check_close(double actual, double expected, double tolerance, const char* file, int line) {
  if (fabs(actual - expected) <= tolerance) return;
  fail_at(format("%.17g is not within %g of %.17g", actual, tolerance, expected), file, line);
}

void check_contains(const char* text, const char* words, const char* file, int line) {
  if (strstr(text, words) != NULL) return;
  fail_at(format("\"%.300s\" lacks \"%s\"", text, words), file, line);
}

static int same_cell(const odx_table* a, const odx_table* b, const char* name, size_t row) {
  switch (odx_table_type(a, odx_table_find(a, name))) {
    case ODX_TYPE_INTEGER:
      return integer_at(a, name, row) == integer_at(b, name, row);
    case ODX_TYPE_BOOLEAN:
      return flag_at(a, name, row) == flag_at(b, name, row);
    case ODX_TYPE_TEXT:
    case ODX_TYPE_CATEGORY:
      return strcmp(text_at(a, name, row), text_at(b, name, row)) == 0;
    default:
      return real_at(a, name, row) == real_at(b, name, row) ||
             (isnan(real_at(a, name, row)) && isnan(real_at(b, name, row)));
  }
}

void check_same_tables(const odx_table* a, const odx_table* b, const char* file, int line) {
  if (odx_table_row_count(a) != odx_table_row_count(b) ||
      odx_table_column_count(a) != odx_table_column_count(b)) {
    fail_at("the tables differ in shape", file, line);
  }
  for (size_t j = 0; j < odx_table_column_count(a); ++j) {
    const char* name = odx_table_name(a, j);
    if (strcmp(name, odx_table_name(b, j)) != 0 || odx_table_type(a, j) != odx_table_type(b, j)) {
      fail_at(format("column \"%s\" differs in name or type", name), file, line);
    }
    for (size_t row = 0; row < odx_table_row_count(a); ++row) {
      if (!same_cell(a, b, name, row))
        fail_at(format("row %zu of \"%s\" differs", row, name), file, line);
    }
  }
}
