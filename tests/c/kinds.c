/* A row that is as complete as its kind is judged; one that lacks what its kind has is not. */
#include <string.h>

#include "support/support.h"

enum { rows = 400, columns = 9, infants = 80 };

/* The first column is the age. Infants have only the next two besides. */
static double* survey(void) {
  double* cells = normal_cells((size_t)rows * columns);
  for (size_t row = 0; row < rows; ++row) {
    cells[row * columns] = row < infants ? 2 * uniform() : 20 + 60 * uniform();
    for (size_t j = 3; j < columns && row < infants; ++j) cells[row * columns + j] = NAN;
  }
  return cells;
}

static size_t count_judged(const odx_model* model, const odx_table* table, size_t begin,
                           size_t end) {
  const odx_table* scores = must(odx_score, model, table, NULL);
  size_t count = 0;
  for (size_t row = begin; row < end; ++row)
    count += strcmp(text_at(scores, "status", row), "ok") == 0;
  return count;
}

static void a_row_as_complete_as_its_kind_is_judged(void** state) {
  (void)state;
  const odx_table* table = table_of_reals(rows, columns, survey());
  const char* options[] = {NULL, "{\"method\": \"gmm\"}"};
  /* An infant; an adult with an infant's cells; a row with no age; an infant with only an age. */
  const odx_table* batch = table_of_text(
      "x1,x2,x3,x4,x5,x6,x7,x8,x9\n1,0,0,,,,,,\n50,0,0,,,,,,\n,0,0,,,,,,\n1,,,,,,,,", ',');
  for (size_t i = 0; i < COUNT(options); ++i) {
    const odx_model* model = reloaded(must_fit(table, options[i]));
    assert_true(count_judged(model, NULL, 0, infants) >= infants - 10);
    assert_int_equal(count_judged(model, batch, 0, 1), 1);
    assert_int_equal(count_judged(model, batch, 1, 4), 0);
  }
  assert_int_equal(count_judged(must_fit(table, "{\"method\": \"knn\"}"), batch, 0, 4), 0);
}

static void gaps_that_fall_by_chance_make_no_kind(void** state) {
  (void)state;
  double* cells = normal_cells((size_t)rows * columns);
  const size_t thin = 160;
  for (size_t row = 0; row < thin; ++row) {
    for (size_t j = 3; j < columns; ++j) cells[row * columns + j] = NAN;
  }
  const odx_table* scores =
      must(odx_score, must_fit(table_of_reals(rows, columns, cells), NULL), NULL, NULL);
  for (size_t row = 0; row < thin; ++row) assert_int_not_equal(flag_at(scores, "outlier", row), 0);
}

static void saying_that_nothing_was_measured_makes_no_kind(void** state) {
  (void)state;
  double* cells = normal_cells((size_t)rows * columns);
  const size_t untested = 60;
  for (size_t row = 0; row < rows; ++row) {
    cells[row * columns + 1] = row >= untested;
    for (size_t j = 2; j < columns && row < untested; ++j) cells[row * columns + j] = NAN;
  }
  const odx_table* scores =
      must(odx_score, must_fit(table_of_reals(rows, columns, cells), NULL), NULL, NULL);
  for (size_t row = 0; row < untested; ++row)
    assert_int_not_equal(flag_at(scores, "outlier", row), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_row_as_complete_as_its_kind_is_judged),
      TEST(gaps_that_fall_by_chance_make_no_kind),
      TEST(saying_that_nothing_was_measured_makes_no_kind),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
