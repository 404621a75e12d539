/* odx_check. Each batch is drawn as the training rows were, but for the change that is planted. */
#include <stdlib.h>
#include <string.h>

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

static void a_clean_batch_has_no_problem_unless_it_is_empty(void** state) {
  (void)state;
  const size_t training_sizes[] = {30, 1000};
  const size_t sizes[] = {1, 2, 5, 10, 30, 100, 1000};
  for (size_t trial = 0; trial < 10; ++trial) {
    const odx_model* model = must_fit(patients(training_sizes[trial % 2], no_change), KNN);
    for (size_t i = 0; i < COUNT(sizes); ++i) {
      const odx_table* batch = patients(sizes[i], no_change);
      assert_int_equal(odx_table_row_count(must(odx_check, model, batch, NULL)), 0);
    }
    assert_int_equal(odx_table_row_count(must(odx_check, model, patients(0, no_change), NULL)), 1);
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

static odx_table* column_of(size_t rows, double (*cell)(size_t)) {
  odx_table* table = new_table(rows);
  add_reals_by(table, "v", cell);
  return table;
}
static double creatinine(size_t row) {
  (void)row;
  return round(10 * exp(0.3 * normal())) / 10;
}
static double an_eighth_in_umol(size_t row) { return creatinine(row) * (row % 8 ? 1 : 88.4); }
static double an_eighth_999(size_t row) { return row % 8 ? creatinine(row) : 999; }
static double mostly_stuck(size_t row) { return row % 4 ? 1.1 : creatinine(row); }
/* The median is 0.4 in the one and 0.5 in the other, though only 2 rows in 100 differ. */
static double bilirubin(size_t row) {
  return row % 100 < 51 ? 0.4 - 0.1 * (double)(row % 3) : 0.5 + 0.1 * (double)(row % 5);
}
static double bilirubin_in_umol(size_t row) {
  return 17.1 * (row % 100 < 2 ? 0.5 : bilirubin(row));
}

static const char* finding(double (*before)(size_t), double (*now)(size_t)) {
  const odx_model* model = reloaded(must_fit(column_of(1000, before), KNN));
  const odx_table* problems = must(odx_check, model, column_of(1000, now), NULL);
  assert_int_equal(odx_table_row_count(problems), 1);
  return format("%s: %s", text_at(problems, "problem", 0), text_at(problems, "detail", 0));
}

static void a_feed_that_is_stuck_at_a_usual_value_is_named(void** state) {
  (void)state;
  assert_contains(finding(creatinine, mostly_stuck), "stuck: 7");
  const char* cells[][2] = {{"1|0|0|0|0|0", "0"}, {"male|male|male|male|female", "male"}};
  for (size_t i = 0; i < COUNT(cells); ++i) {
    odx_table* tables[] = {lab_table(300), lab_table(300)};
    add_cells(tables[0], "v", cells[i][0]);
    add_cells(tables[1], "v", cells[i][1]);
    const odx_model* model = must_fit(tables[0], KNN);
    assert_string_equal(problem_of(must(odx_check, model, tables[1], NULL), "v"), "stuck");
    assert_int_equal(odx_table_row_count(must(odx_check, model, tables[0], NULL)), 0);
  }
}

static void other_units_in_part_of_a_batch_are_named(void** state) {
  (void)state;
  const char* found = finding(creatinine, an_eighth_in_umol);
  assert_contains(found, "units: 1");
  assert_close(strtod(strstr(found, "about ") + strlen("about "), NULL) / 88.4, 1, 0.1);
  assert_contains(finding(creatinine, an_eighth_999), "drift: 1");
}

static void the_factor_does_not_jump_with_the_median_of_a_coarse_grid(void** state) {
  (void)state;
  assert_contains(finding(bilirubin, bilirubin_in_umol), "about 17 times");
}

static double skewed(size_t row) { return pow(creatinine(row) + uniform() / 10, 7); }

static void two_units_in_a_training_column_get_a_note(void** state) {
  (void)state;
  must_fit(column_of(1000, an_eighth_in_umol), KNN);
  assert_true(has_note("\"v\" has 125 values about "));
  double (*const others[])(size_t) = {creatinine, an_eighth_999, skewed};
  for (size_t i = 0; i < COUNT(others); ++i) {
    must_fit(column_of(1000, others[i]), KNN);
    assert_false(has_note("other units"));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(changed_units_a_dead_feed_and_new_codes_are_named),
      TEST(a_shift_is_drift_and_a_factor_is_units),
      TEST(a_clean_batch_has_no_problem_unless_it_is_empty),
      TEST(an_absent_feature_is_a_problem_and_no_error),
      TEST(next_months_rows_are_not_flagged_for_their_number_or_date),
      TEST(a_feed_that_is_stuck_at_a_usual_value_is_named),
      TEST(other_units_in_part_of_a_batch_are_named),
      TEST(the_factor_does_not_jump_with_the_median_of_a_coarse_grid),
      TEST(two_units_in_a_training_column_get_a_note),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
