/* odx_check. Each batch is drawn as the training rows were, but for the change that is planted. */
#include "support/columns.h"

#define KNN "{\"method\": \"knn\"}"

typedef struct Changes {
  double creatinine_factor;
  double age_shift;
  int is_urea_lost;
  int is_sex_recoded;
} Changes;
static const Changes no_change = {1, 0, 0, 0};

static odx_table* patients(size_t rows, Changes changes) {
  double* cells = scratch(4 * rows, sizeof *cells);
  const char** sex = scratch(rows, sizeof *sex);
  const char** ward = scratch(rows, sizeof *ward);
  const char* sexes[] = {"female", "male", "F", "M"};
  for (size_t row = 0; row < rows; ++row) {
    cells[row] = round(55 + changes.age_shift + 12 * normal());
    cells[rows + row] = changes.creatinine_factor * exp(0.3 * normal());
    cells[2 * rows + row] = changes.is_urea_lost || uniform() < 0.2 ? NAN : 30 + 5 * normal();
    cells[3 * rows + row] = uniform() < 0.1;
    sex[row] = sexes[2 * changes.is_sex_recoded + (uniform() < 0.5)];
    ward[row] = format("ward %d", (int)(1 / (0.01 + uniform()))); /* with many rare ones */
  }
  odx_table* table = new_table(rows);
  const char* names[] = {"age", "creatinine", "urea", "smoker"};
  for (size_t j = 0; j < COUNT(names); ++j) {
    assert_ok(odx_table_add_reals(context, table, names[j], cells + j * rows));
  }
  assert_ok(odx_table_add_text(context, table, "sex", sex));
  assert_ok(odx_table_add_text(context, table, "ward", ward));
  return table;
}

static const char* problem_of(const odx_table* problems, const char* name) {
  return text_at(problems, "problem", line_named(problems, name));
}

static void changed_units_a_dead_feed_and_new_codes_are_named(void** state) {
  (void)state;
  const odx_model* model = reloaded(must_fit(patients(1000, no_change), KNN));
  const size_t sizes[] = {20, 2000};
  for (size_t i = 0; i < COUNT(sizes); ++i) {
    const odx_table* batch = patients(sizes[i], (Changes){88.4, 0, 1, 1});
    const odx_table* problems = must(odx_check, model, batch, NULL);
    assert_int_equal(odx_table_row_count(problems), 3);
    assert_string_equal(problem_of(problems, "creatinine"), "units");
    assert_string_equal(problem_of(problems, "urea"), "missing");
    assert_string_equal(problem_of(problems, "sex"), "categories");
    must(odx_score, model, batch, NULL);
    assert_true(has_note("\"creatinine\""));
  }
}

static void a_shift_is_drift_and_a_factor_is_units(void** state) {
  (void)state;
  const odx_model* model = must_fit(patients(1000, no_change), KNN);
  const odx_table* problems =
      must(odx_check, model, patients(300, (Changes){0.45, 30, 0, 0}), NULL);
  assert_string_equal(problem_of(problems, "age"), "drift");
  assert_string_equal(problem_of(problems, "creatinine"), "units");
}

static void a_clean_batch_of_any_size_has_no_problem(void** state) {
  (void)state;
  const size_t training_sizes[] = {30, 1000};
  const size_t sizes[] = {0, 1, 2, 5, 10, 30, 100, 1000};
  for (size_t trial = 0; trial < 10; ++trial) {
    const odx_model* model = must_fit(patients(training_sizes[trial % 2], no_change), KNN);
    for (size_t i = 0; i < COUNT(sizes); ++i) {
      const odx_table* batch = patients(sizes[i], no_change);
      assert_int_equal(odx_table_row_count(must(odx_check, model, batch, NULL)), 0);
    }
  }
}

static void an_absent_feature_is_a_problem_and_no_error(void** state) {
  (void)state;
  const odx_model* model = must_fit(lab_table_with("1.5|2|4"), KNN);
  const odx_table* problems = must(odx_check, model, lab_table(1), NULL);
  assert_int_equal(odx_table_row_count(problems), 1);
  assert_string_equal(problem_of(problems, "v"), "missing");
}

/* With a record number, a visit date, and a meter reading that creeps up from row to row. */
static odx_table* month_of_visits(size_t month, size_t rows) {
  odx_table* table = patients(rows, no_change);
  double* cells = scratch(2 * rows, sizeof *cells);
  const char** dates = scratch(rows, sizeof *dates);
  for (size_t row = 0; row < rows; ++row) {
    cells[row] = (double)(month * rows + row);
    cells[rows + row] = cells[row] * 0.37;
    dates[row] = format("2024-%02zu-%02zu", month, 1 + row * 28 / rows);
  }
  assert_ok(odx_table_add_reals(context, table, "entry", cells));
  assert_ok(odx_table_add_reals(context, table, "meter", cells + rows));
  assert_ok(odx_table_add_text(context, table, "seen", dates));
  return table;
}

static void next_months_rows_are_not_flagged_for_their_number_or_date(void** state) {
  (void)state;
  const odx_table* january = month_of_visits(1, 1500);
  const odx_table* february = month_of_visits(2, 1500);
  const odx_model* model = must_fit(january, NULL);
  assert_true(has_note("\"entry\" (a counter); \"seen\" (dates or times)"));
  const odx_table* problems = must(odx_check, model, february, NULL);
  assert_int_equal(odx_table_row_count(problems), 1);
  assert_string_equal(problem_of(problems, "meter"), "counter");

  /* At alpha 0.01, 15 flags are expected. */
  const odx_model* without = must_fit(january, "{\"id\": \"meter\"}");
  assert_in_range(count_flags(must(odx_score, without, february, NULL), 0, 1500), 2, 40);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(changed_units_a_dead_feed_and_new_codes_are_named),
      TEST(a_shift_is_drift_and_a_factor_is_units),
      TEST(a_clean_batch_of_any_size_has_no_problem),
      TEST(an_absent_feature_is_a_problem_and_no_error),
      TEST(next_months_rows_are_not_flagged_for_their_number_or_date),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
