/* Helpers for the tests of the public API. Tables and models that they return are freed when the
 * test ends, if it is listed with TEST. */
#ifndef ODX_TESTS_SUPPORT_H
#define ODX_TESTS_SUPPORT_H

// clang-format off
/* cmocka needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
// clang-format on
#include <math.h>
#include <odx/odx.h>

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin_test, end_test)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The context of the running test. */
extern odx_context* context;
int begin_test(void** state);
int end_test(void** state);

/* Each takes over something that the test made itself, and returns it. */
odx_table* keep_table(odx_table* table);
odx_model* keep_model(odx_model* model);
odx_buffer* keep_buffer(odx_buffer* buffer);
/* Zeroed memory, and text as printf writes it. */
void* scratch(size_t count, size_t size);
char* format(const char* pattern, ...) __attribute__((format(printf, 1, 2)));

odx_table* new_table(size_t rows);
/* Columns x1, x2, ... from cells that are given row after row. */
odx_table* table_of_reals(size_t rows, size_t columns, const double* cells);
/* Text columns from a header line and rows, split at each `separator`; there is no quoting. */
odx_table* table_of_text(const char* lines, char separator);

typedef odx_status (*verb_fn)(odx_context*, const odx_model*, const odx_table*, const char*,
                              odx_table**);
odx_model* must_fit(const odx_table* table, const char* options);
odx_table* must(verb_fn verb, const odx_model* model, const odx_table* rows, const char* options);
odx_buffer* saved(const odx_model* model);
odx_model* reloaded(const odx_model* model);
/* For calls that should fail. */
odx_status try_fit(const odx_table* table, const char* options);
odx_status try_verb(verb_fn verb, const odx_model* model, const odx_table* rows,
                    const char* options);

double real_at(const odx_table* table, const char* name, size_t row);
int64_t integer_at(const odx_table* table, const char* name, size_t row);
/* 0, 1 or ODX_MISSING_CODE. */
int flag_at(const odx_table* table, const char* name, size_t row);
/* "" for a missing cell. */
const char* text_at(const odx_table* table, const char* name, size_t row);
size_t count_flags(const odx_table* scores, size_t begin, size_t end);
/* The line of an explanation that is about this row and feature. */
size_t line_of(const odx_table* explanation, int64_t row, const char* feature);
/* Whether a note of the last call holds `words`. */
int has_note(const char* words);

/* Seeded with 1 at the start of each test. */
void seed_random(uint64_t seed);
double uniform(void);
double normal(void);
double* normal_cells(size_t count);

#define assert_ok(call) check_status(call, ODX_OK, "", __FILE__, __LINE__)
/* The call fails with `status`, and its message holds `words`. */
#define assert_refused(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
#define assert_close(actual, expected, tolerance) \
  check_close(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)
/* The same names, types and bits. */
#define assert_same_tables(a, b) check_same_tables(a, b, __FILE__, __LINE__)

void check_status(odx_status actual, odx_status expected, const char* words, const char* file,
                  int line);
void check_close(double actual, double expected, double tolerance, const char* file, int line);
void check_contains(const char* text, const char* words, const char* file, int line);
void check_same_tables(const odx_table* a, const odx_table* b, const char* file, int line);

#endif
