/* Makes tables, models and random numbers, and frees them when the test ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

odx_context* context;

typedef struct kept {
  odx_table* table;
  odx_model* model;
  odx_buffer* buffer;
  void* memory;
  struct kept* earlier;
} kept;

static kept* latest;
static uint64_t random_state;

static kept* keep(void) {
  kept* one = calloc(1, sizeof *one);
  if (one == NULL) abort();
  one->earlier = latest;
  latest = one;
  return one;
}

int begin_test(void** state) {
  (void)state;
  seed_random(1);
  context = odx_context_new();
  return context == NULL;
}

int end_test(void** state) {
  (void)state;
  while (latest != NULL) {
    kept* one = latest;
    latest = one->earlier;
    odx_table_free(one->table);
    odx_model_free(one->model);
    odx_buffer_free(one->buffer);
    free(one->memory);
    free(one);
  }
  odx_context_free(context);
  return 0;
}

odx_table* keep_table(odx_table* table) { return keep()->table = table; }
odx_model* keep_model(odx_model* model) { return keep()->model = model; }
odx_buffer* keep_buffer(odx_buffer* buffer) { return keep()->buffer = buffer; }

void* scratch(size_t count, size_t size) {
  void* memory = calloc(count + 1, size);
  if (memory == NULL) abort();
  return keep()->memory = memory;
}

char* format(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  const size_t size = (size_t)vsnprintf(NULL, 0, pattern, arguments) + 1;
  va_end(arguments);
  char* text = scratch(size, 1);
  va_start(arguments, pattern);
  vsnprintf(text, size, pattern, arguments);
  va_end(arguments);
  return text;
}

odx_table* new_table(size_t rows) {
  odx_table* table = NULL;
  assert_ok(odx_table_new(context, rows, &table));
  return keep_table(table);
}

odx_table* table_of_reals(size_t rows, size_t columns, const double* cells) {
  odx_table* table = new_table(rows);
  double* column = scratch(rows, sizeof *column);
  for (size_t j = 0; j < columns; ++j) {
    for (size_t row = 0; row < rows; ++row) column[row] = cells[row * columns + j];
    assert_ok(odx_table_add_reals(context, table, format("x%zu", j + 1), column));
  }
  return table;
}

odx_table* table_of_text(const char* lines, char separator) {
  char* text = format("%s%s", lines, lines[strlen(lines) - 1] == '\n' ? "" : "\n");
  const char** cells = scratch(strlen(text), sizeof *cells);
  size_t count = 0;
  size_t columns = 0;
  for (char *next = text, *start = text; *next != '\0'; ++next) {
    if (*next != separator && *next != '\n') continue;
    cells[count++] = start;
    if (*next == '\n' && columns == 0) columns = count;
    *next = '\0';
    start = next + 1;
  }
  if (columns == 0 || count % columns != 0) abort();
  const size_t rows = count / columns - 1;
  odx_table* table = new_table(rows);
  const char** column = scratch(rows, sizeof *column);
  for (size_t j = 0; j < columns; ++j) {
    for (size_t row = 0; row < rows; ++row) column[row] = cells[(row + 1) * columns + j];
    assert_ok(odx_table_add_text(context, table, cells[j], column));
  }
  return table;
}

odx_model* must_fit(const odx_table* table, const char* options) {
  odx_model* model = NULL;
  assert_ok(odx_fit(context, table, options, &model));
  return keep_model(model);
}

odx_table* must(verb_fn verb, const odx_model* model, const odx_table* rows, const char* options) {
  odx_table* result = NULL;
  assert_ok(verb(context, model, rows, options, &result));
  return keep_table(result);
}

odx_buffer* saved(const odx_model* model) {
  odx_buffer* bytes = NULL;
  assert_ok(odx_save(context, model, &bytes));
  return keep_buffer(bytes);
}

odx_model* reloaded(const odx_model* model) {
  const odx_buffer* bytes = saved(model);
  odx_model* loaded = NULL;
  assert_ok(odx_load(context, odx_buffer_data(bytes), odx_buffer_size(bytes), &loaded));
  return keep_model(loaded);
}

odx_status try_fit(const odx_table* table, const char* options) {
  return odx_fit(context, table, options, &keep()->model);
}

odx_status try_verb(verb_fn verb, const odx_model* model, const odx_table* rows,
                    const char* options) {
  return verb(context, model, rows, options, &keep()->table);
}

void seed_random(uint64_t seed) { random_state = seed; }

double uniform(void) {
  uint64_t bits = random_state += 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93U;
  bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93U;
  return ((double)(bits >> 12U) + 0.5) * 0x1p-52;
}

double normal(void) {
  const double radius = sqrt(-2 * log(uniform()));
  return radius * cos(6.283185307179586 * uniform());
}

double* normal_cells(size_t count) {
  double* cells = scratch(count, sizeof *cells);
  for (size_t i = 0; i < count; ++i) cells[i] = normal();
  return cells;
}
