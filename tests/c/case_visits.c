/* The case base of a long table is that of its wide form, which gives the right answers. */

#include "support/columns.h"

enum { tests = 3, visits = 2, stored = 160, fresh = 20 };

static const char* const names[tests] = {"creatinine", "glucose", "hgb"};
static const char* const options = "{\"outcome\": \"diagnosis\"}";

static size_t first_visit;
static int is_corrected;

static int is_ill(size_t visit) { return visit / visits % 3 == 0; }
static double value_of(size_t visit, size_t test) {
  const double levels[tests] = {0.9, is_ill(visit) ? 160 : 100, 14};
  return levels[test] * (1 + 0.15 * sin((double)(visit * visit * (test + 2) + test)));
}

static const char* patient(size_t row) { return format("P%03zu", (first_visit + row) / visits); }
static const char* date(size_t row) { return row % visits ? "2024-03-14" : "2024-01-20"; }
static const char* diagnosis(size_t row) {
  return is_ill(first_visit + row) != is_corrected ? "diabetes" : "healthy";
}
static const char* patient_of_line(size_t line) { return patient(line / tests); }
static const char* date_of_line(size_t line) { return date(line / tests); }
static const char* diagnosis_of_line(size_t line) { return diagnosis(line / tests); }
static double result(size_t line) { return value_of(first_visit + line / tests, line % tests); }

static odx_table* wide_table(size_t first, size_t count) {
  first_visit = first;
  odx_table* table = new_table(count);
  add_text_by(table, "patient", patient);
  for (size_t test = 0; test < tests; ++test) {
    double* values = scratch(count, sizeof *values);
    for (size_t row = 0; row < count; ++row) values[row] = value_of(first + row, test);
    assert_ok(odx_table_add_reals(context, table, names[test], values));
  }
  add_text_by(table, "diagnosis", diagnosis);
  return table;
}

static odx_table* long_table(size_t first, size_t count) {
  first_visit = first;
  odx_table* table = new_table(count * tests);
  add_text_by(table, "patient", patient_of_line);
  add_text_by(table, "date", date_of_line);
  add_cells(table, "test", "creatinine|glucose|hgb");
  add_reals_by(table, "value", result);
  add_text_by(table, "diagnosis", diagnosis_of_line);
  return table;
}

static void assert_line_for_line(const odx_table* by_line, const odx_table* by_visit) {
  assert_int_equal(odx_table_row_count(by_line), tests * odx_table_row_count(by_visit));
  for (size_t line = 0; line < odx_table_row_count(by_line); ++line) {
    assert_int_equal(integer_at(by_line, "row", line), line);
    assert_string_equal(text_at(by_line, "class", line), text_at(by_visit, "class", line / tests));
    assert_close(real_at(by_line, "confidence", line),
                 real_at(by_visit, "confidence", line / tests), 1e-12);
  }
}

static void each_line_gets_the_proposal_for_its_visit(void** state) {
  (void)state;
  const odx_model* lines = reloaded(must_fit(long_table(0, stored), options));
  const odx_model* wide = must_fit(wide_table(0, stored), options);
  assert_line_for_line(must(odx_cbr_classify, lines, NULL, NULL),
                       must(odx_cbr_classify, wide, NULL, NULL));
  const odx_table* all = must(odx_cbr_classify, lines, long_table(stored, fresh), NULL);
  assert_line_for_line(all, must(odx_cbr_classify, wide, wide_table(stored, fresh), NULL));
  const odx_table* one = must(odx_cbr_classify, lines, long_table(stored, fresh), "{\"rows\": 13}");
  assert_int_equal(integer_at(one, "row", 0), 13);
  assert_close(real_at(one, "confidence", 0), real_at(all, "confidence", 13), 0);
}

static void evaluation_counts_visits(void** state) {
  (void)state;
  const odx_model* lines = must_fit(long_table(0, stored), options);
  const odx_model* wide = must_fit(wide_table(0, stored), options);
  assert_same_tables(must(odx_evaluate, lines, NULL, NULL), must(odx_evaluate, wide, NULL, NULL));
  assert_same_tables(must(odx_evaluate, lines, long_table(stored, fresh), NULL),
                     must(odx_evaluate, wide, wide_table(stored, fresh), NULL));
  const odx_table* by_line = must(odx_cbr_competence, lines, NULL, NULL);
  const odx_table* by_visit = must(odx_cbr_competence, wide, NULL, NULL);
  for (size_t line = 0; line < (size_t)stored * tests; ++line) {
    assert_int_equal(integer_at(by_line, "uses", line), integer_at(by_visit, "uses", line / tests));
  }
}

static void a_precedent_is_named_by_its_first_line(void** state) {
  (void)state;
  const odx_table* by_line = must(odx_neighbours, must_fit(long_table(0, stored), options), NULL,
                                  "{\"rows\": 16, \"k\": 3}");
  const odx_table* by_visit = must(odx_neighbours, must_fit(wide_table(0, stored), options), NULL,
                                   "{\"rows\": 5, \"k\": 3}");
  assert_int_equal(odx_table_row_count(by_line), 3);
  for (size_t rank = 0; rank < 3; ++rank) {
    assert_int_equal(integer_at(by_line, "neighbour_row", rank),
                     tests * integer_at(by_visit, "neighbour_row", rank));
  }
}

static const odx_model* retained(const odx_model* model, const odx_table* rows, const char* json) {
  odx_model* grown = NULL;
  assert_ok(odx_cbr_retain(context, model, rows, json, &grown));
  return keep_model(grown);
}

static void visits_are_retained_whole_and_once(void** state) {
  (void)state;
  const odx_model* lines =
      retained(must_fit(long_table(0, stored), options), long_table(stored - 2, fresh + 2), NULL);
  assert_true(has_note("Retained 20 visits; skipped 2 already there"));
  const odx_model* wide =
      retained(must_fit(wide_table(0, stored), options), wide_table(stored, fresh), NULL);
  assert_line_for_line(must(odx_cbr_classify, reloaded(lines), NULL, NULL),
                       must(odx_cbr_classify, wide, NULL, NULL));

  is_corrected = 1;
  const odx_table* correction = long_table(0, 1);
  is_corrected = 0;
  const odx_model* corrected = retained(lines, correction, "{\"correct\": true}");
  assert_string_equal(text_at(must(odx_cbr_competence, corrected, NULL, NULL), "outcome", 2),
                      "healthy");
}

static void what_cannot_be_done_on_visits_says_why(void** state) {
  (void)state;
  odx_table* table = long_table(0, stored);
  odx_model* pruned = NULL;
  assert_refused(odx_cbr_prune(context, must_fit(table, options), "{\"size\": 50}", &pruned),
                 ODX_ERROR_OPTION, "one row a visit");
  assert_refused(try_fit(table, "{\"outcome\": \"diagnosis\", \"id\": false}"), ODX_ERROR_OPTION,
                 "give id");
  add_cells(table, "checked", "yes|no");
  assert_refused(try_fit(table, "{\"outcome\": \"checked\"}"), ODX_ERROR_DATA,
                 "differs between the lines of 160 visits");
}

int main(void) {
  const struct CMUnitTest all[] = {
      TEST(each_line_gets_the_proposal_for_its_visit), TEST(evaluation_counts_visits),
      TEST(a_precedent_is_named_by_its_first_line),    TEST(visits_are_retained_whole_and_once),
      TEST(what_cannot_be_done_on_visits_says_why),
  };
  return cmocka_run_group_tests(all, NULL, NULL);
}
