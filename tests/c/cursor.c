/* A cursor's parts add up to what one call on the whole table gives, which is the right answer. */
#include <stdio.h>
#include <stdlib.h>

#include "support/support.h"

enum { training_rows = 300, batch_rows = 3000, patients = 1000 };

/* A table of `patient` and `x` that exists only as a rule. Its rows' keys are their positions. */
typedef struct Host {
  size_t rows;
  double unit;
  size_t place;
  size_t largest_part;
  size_t passes_aside;
  int64_t* keys; /* of the last part that was not read aside */
  int fails;
} Host;

static int give_size(void* user, size_t* rows, size_t* columns) {
  *rows = ((Host*)user)->rows;
  *columns = 2;
  return 0;
}

static int give_rows(void* user, const odx_scan* scan, odx_table** part) {
  Host* host = user;
  if (host->fails) return 1;
  const size_t most = scan->most_rows < host->rows ? scan->most_rows : host->rows;
  int64_t* keys = scratch(most + 1, sizeof *keys);
  int64_t* ids = scratch(most + 1, sizeof *ids);
  double* x = scratch(most + 1, sizeof *x);
  size_t count = 0;
  size_t row = scan->from_start ? 0 : host->place;
  for (; row < host->rows && count < most; ++row) {
    char id[24];
    snprintf(id, sizeof id, " %zu", row % patients);
    if (scan->takes && !scan->takes(scan, scan->id_column ? id : NULL)) continue;
    keys[count] = (int64_t)row;
    ids[count] = (int64_t)(row % patients);
    x[count++] = host->unit * (10 + sin((double)row));
  }
  host->passes_aside += scan->is_aside != 0;
  if (!scan->is_aside) {
    host->place = row;
    host->keys = keys;
    if (count > host->largest_part) host->largest_part = count;
  }
  odx_context* own = odx_context_new();
  const int failed = odx_table_new(own, count, part) ||
                     odx_table_add_integers(own, *part, "patient", ids) ||
                     odx_table_add_reals(own, *part, "x", x);
  odx_context_free(own);
  return failed;
}

static odx_table* whole(Host host) {
  const odx_scan all = {SIZE_MAX, 1, 0, NULL, NULL};
  odx_table* table = NULL;
  assert_int_equal(give_rows(&host, &all, &table), 0);
  return keep_table(table);
}

static odx_model* fit(void) {
  return must_fit(whole((Host){.rows = training_rows, .unit = 1}),
                  "{\"id\": \"patient\", \"method\": \"knn\"}");
}

static odx_cursor* cursor_on(const odx_model* model, verb_fn verb, const char* options,
                             Host* host) {
  odx_cursor* cursor = NULL;
  assert_ok(odx_cursor_new(context, model, verb, options, host ? give_size : NULL,
                           host ? give_rows : NULL, host, &cursor));
  return cursor;
}

static odx_table* next(odx_cursor* cursor) {
  odx_table* part = NULL;
  assert_ok(odx_cursor_next(context, cursor, &part));
  return part ? keep_table(part) : NULL;
}

/* Returns the number of parts. */
static size_t compare_with_one_call(const char* options, Host* host) {
  const odx_model* model = fit();
  const odx_table* expected = must(odx_score, model, host ? whole(*host) : NULL, options);
  odx_cursor* cursor = cursor_on(model, odx_score, options, host);
  size_t line = 0;
  size_t parts = 0;
  for (const odx_table* part = next(cursor); part; part = next(cursor), ++parts) {
    for (size_t i = 0; i < odx_table_row_count(part); ++i, ++line) {
      const int64_t row = integer_at(part, "row", i);
      assert_int_equal(host ? host->keys[row] : row, integer_at(expected, "row", line));
      assert_true(real_at(part, "score", i) == real_at(expected, "score", line));
      assert_string_equal(text_at(part, "note", i), text_at(expected, "note", line));
    }
  }
  assert_int_equal(line, odx_table_row_count(expected));
  assert_true(odx_cursor_at_end(cursor));
  odx_cursor_free(cursor);
  return parts;
}

static void parts_add_up_to_the_whole_result(void** state) {
  (void)state;
  Host host = {.rows = batch_rows, .unit = 1};
  assert_true(compare_with_one_call(NULL, &host) > 1);
  assert_true(compare_with_one_call(NULL, NULL) > 1);
  assert_int_equal(compare_with_one_call("{\"rows\": [7, 2]}", NULL), 1);
}

static void a_changed_batch_is_checked_once_and_noted_in_every_part(void** state) {
  (void)state;
  Host host = {.rows = batch_rows, .unit = 100};
  assert_contains(text_at(must(odx_score, fit(), whole(host), NULL), "note", 0), "odx_check");
  compare_with_one_call(NULL, &host);
  compare_with_one_call("{\"changed\": []}", &host);
  assert_int_equal(host.passes_aside, 1);
}

static void one_chosen_row_has_the_note_of_its_table(void** state) {
  (void)state;
  Host host = {.rows = batch_rows, .unit = 100};
  odx_cursor* cursor = cursor_on(fit(), odx_score, NULL, &host);
  odx_table* result = NULL;
  assert_ok(odx_cursor_answer(context, cursor, whole((Host){.rows = 1, .unit = 100}), &result));
  assert_contains(text_at(keep_table(result), "note", 0), "odx_check");
  odx_cursor_free(cursor);
}

static void the_option_id_gathers_only_those_patients(void** state) {
  (void)state;
  Host host = {.rows = batch_rows, .unit = 1};
  compare_with_one_call("{\"id\": [999, \"7\"]}", &host);
  assert_int_equal(host.largest_part, 2 * batch_rows / patients);
}

/* As the stub through which a Windows program calls a DLL. */
static odx_status check_by_way_of_a_stub(odx_context* own, const odx_model* model,
                                         const odx_table* rows, const char* options,
                                         odx_table** result) {
  return odx_check(own, model, rows, options, result);
}

static void a_long_table_is_checked_on_a_sample(void** state) {
  (void)state;
  Host host = {.rows = 1100000, .unit = 100};
  odx_cursor* cursor = cursor_on(fit(), check_by_way_of_a_stub, NULL, &host);
  assert_string_equal(text_at(next(cursor), "name", 0), "x");
  assert_true(has_note("a random 1048576 of the 1100000 rows"));
  odx_cursor_free(cursor);
}

static void a_failed_scan_ends_the_cursor_until_it_is_rewound(void** state) {
  (void)state;
  Host host = {.rows = batch_rows, .unit = 1};
  odx_cursor* cursor = cursor_on(fit(), odx_score, NULL, &host);
  const odx_table* first = next(cursor);
  odx_table* part = NULL;
  host.fails = 1;
  assert_refused(odx_cursor_next(context, cursor, &part), ODX_ERROR_IO, "scan");
  host.fails = 0;
  assert_null(next(cursor));
  odx_cursor_rewind(cursor);
  assert_same_tables(next(cursor), first);
  odx_cursor_free(cursor);
}

static void a_verb_that_sums_a_table_up_is_refused(void** state) {
  (void)state;
  Host host = {.rows = batch_rows, .unit = 1};
  odx_cursor* cursor =
      cursor_on(fit(), odx_evaluate, "{\"truth\": \"patient\", \"positive\": 2}", &host);
  odx_table* part = NULL;
  assert_refused(odx_cursor_next(context, cursor, &part), ODX_ERROR_ARGUMENT, "in parts");
  odx_cursor_free(cursor);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(parts_add_up_to_the_whole_result),
      TEST(a_changed_batch_is_checked_once_and_noted_in_every_part),
      TEST(one_chosen_row_has_the_note_of_its_table),
      TEST(the_option_id_gathers_only_those_patients),
      TEST(a_long_table_is_checked_on_a_sample),
      TEST(a_failed_scan_ends_the_cursor_until_it_is_rewound),
      TEST(a_verb_that_sums_a_table_up_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
