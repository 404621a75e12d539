/* The check of a batch counts patients, and takes each group and each test apart. The right answers
 * are the changes that the tests make. */
#include "support/columns.h"

enum { visits = 20 };

static size_t next_patient;

/* Age never changes, and each patient's pulse stays near a level of its own. */
static odx_table* clinic(size_t patients, double pulse_factor) {
  const size_t rows = patients * visits;
  int64_t* ids = scratch(rows, sizeof *ids);
  double* ages = scratch(rows, sizeof *ages);
  double* pulses = scratch(rows, sizeof *pulses);
  for (size_t first = 0; first < rows; first += visits, ++next_patient) {
    const double age = round(20 + 65 * uniform());
    const double level = 72 + 4 * normal();
    for (size_t row = first; row < first + visits; ++row) {
      ids[row] = (int64_t)next_patient;
      ages[row] = age;
      pulses[row] = pulse_factor * round(level + 8 * normal());
    }
  }
  odx_table* table = new_table(rows);
  assert_ok(odx_table_add_integers(context, table, "patient_id", ids));
  assert_ok(odx_table_add_reals(context, table, "age", ages));
  assert_ok(odx_table_add_reals(context, table, "pulse", pulses));
  return table;
}

static void a_few_patients_with_many_visits_are_no_drift(void** state) {
  (void)state;
  const odx_model* model = must_fit(clinic(200, 1), NULL);
  for (size_t batch = 0; batch < 60; ++batch) {
    const odx_table* problems = must(odx_check, model, clinic(1 + batch % 10, 1), NULL);
    assert_int_equal(odx_table_row_count(problems), 0);
  }
  const odx_table* problems = must(odx_check, model, clinic(3, 10), NULL);
  assert_int_equal(odx_table_row_count(problems), 1);
  assert_string_equal(text_at(problems, "name", 0), "pulse");
  assert_string_equal(text_at(problems, "problem", 0), "units");
}

static const char* const names[] = {"sodium", "glucose", "creatinine"};

/* Of the first so many tests, with glucose multiplied by `factor`. */
static odx_table* results(size_t lines, size_t tests, double factor, const char* units) {
  const double levels[] = {140, 5.5 * factor, 0.9};
  const char** labels = scratch(lines, sizeof *labels);
  double* values = scratch(lines, sizeof *values);
  for (size_t line = 0; line < lines; ++line) {
    labels[line] = names[line % tests];
    values[line] = levels[line % tests] * exp(0.1 * normal());
  }
  odx_table* table = new_table(lines);
  assert_ok(odx_table_add_text(context, table, "test", labels));
  assert_ok(odx_table_add_reals(context, table, "value", values));
  if (units) add_cells(table, "unit", units);
  return table;
}

static void each_group_is_checked_against_its_own_rows(void** state) {
  (void)state;
  const odx_model* model = must_fit(results(900, 3, 1, NULL), "{\"by\": \"test\"}");
  assert_int_equal(odx_table_row_count(must(odx_check, model, results(100, 1, 1, NULL), NULL)), 0);
  const odx_table* problems = must(odx_check, model, results(90, 3, 18, NULL), NULL);
  assert_int_equal(odx_table_row_count(problems), 1);
  assert_string_equal(text_at(problems, "name", 0), "value");
  assert_string_equal(text_at(problems, "group", 0), "glucose");
  assert_string_equal(text_at(problems, "problem", 0), "units");
}

static const char* site_of_row(size_t row) { return format("site %zu", row % 30); }
static double weight(size_t row) { return (void)row, 75 + 10 * normal(); }
static double pounds(size_t row) { return 2.2 * weight(row); }

static void a_change_to_many_small_groups_shows_in_all_together(void** state) {
  (void)state;
  odx_table* training = new_table(600);
  add_text_by(training, "site", site_of_row);
  add_reals_by(training, "weight", weight);
  odx_table* batch = new_table(60);
  add_text_by(batch, "site", site_of_row);
  add_reals_by(batch, "weight", pounds);
  const odx_table* problems =
      must(odx_check, must_fit(training, "{\"by\": \"site\"}"), batch, NULL);
  assert_int_equal(odx_table_row_count(problems), 1);
  assert_string_equal(text_at(problems, "problem", 0), "units");
  assert_string_equal(text_at(problems, "group", 0), "");
}

static void each_test_of_a_long_table_is_checked(void** state) {
  (void)state;
  const char* usual = "mmol/L|mmol/L|mg/dL";
  const odx_model* model = must_fit(results(900, 3, 1, usual), NULL);
  const odx_table* one_test = results(100, 1, 1, "mmol/L");
  assert_int_equal(odx_table_row_count(must(odx_check, model, one_test, NULL)), 0);
  const char* units[] = {usual, "mmol/L|mg/dL|mg/dL"};
  for (size_t i = 0; i < COUNT(units); ++i) {
    const odx_table* problems = must(odx_check, model, results(90, 3, 18, units[i]), NULL);
    assert_int_equal(odx_table_row_count(problems), 1);
    assert_string_equal(text_at(problems, "name", 0), "glucose");
    assert_string_equal(text_at(problems, "problem", 0), "units");
  }
  const odx_table* problems = must(odx_check, model, results(90, 3, 1, NULL), NULL);
  assert_string_equal(text_at(problems, "name", 0), "unit");
  assert_string_equal(text_at(problems, "problem", 0), "missing");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_few_patients_with_many_visits_are_no_drift),
      TEST(each_group_is_checked_against_its_own_rows),
      TEST(a_change_to_many_small_groups_shows_in_all_together),
      TEST(each_test_of_a_long_table_is_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
