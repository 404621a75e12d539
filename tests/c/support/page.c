#include "page.h"

#include <string.h>

const char* page_content(odx_buffer* page) {
  const char* begin = strstr(odx_buffer_data(keep_buffer(page)), "<main>");
  assert_non_null(begin);
  return format("%.*s", (int)(strstr(begin, "</main>") - begin), begin);
}

const char* must_report(const odx_model* model, const odx_table* rows, const char* options) {
  odx_buffer* page = NULL;
  assert_ok(odx_report(context, model, rows, options, &page));
  return page_content(page);
}

size_t occurrences(const char* text, const char* words) {
  size_t count = 0;
  for (const char* at = strstr(text, words); at != NULL; at = strstr(at + 1, words)) ++count;
  return count;
}

const char** same_labels(size_t rows, const char* label) {
  const char** labels = scratch(rows, sizeof(char*));
  for (size_t row = 0; row < rows; ++row) labels[row] = label;
  return labels;
}

const char** numbered_ids(size_t rows) {
  const char** ids = same_labels(rows, NULL);
  for (size_t row = 0; row < rows; ++row) ids[row] = format("id-%04zu-", row);
  return ids;
}

const char** measurements(size_t rows, double mean) {
  const char** values = same_labels(rows, NULL);
  for (size_t row = 0; row < rows; ++row) values[row] = format("%.2f", mean + normal());
  return values;
}

void add_text(odx_table* table, const char* name, const char* const* values) {
  assert_ok(odx_table_add_text(context, table, name, values));
}

size_t patients_on(const char* page) {
  size_t count = 0;
  for (int i = 0; i < 1000; ++i) count += strstr(page, format("id-%04d-", i)) != NULL;
  return count;
}
