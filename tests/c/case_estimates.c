/* Numeric outcomes. The right answers come from the formula that made the tables: a pressure of
 * 100 + age / 2 + 10 for a smoker, give or take 2, or 6 for a smoker. */
#include "support/clinic.h"
#include "support/columns.h"
#include "support/page.h"

static const char* const options = "{\"outcome\": \"pressure\"}";
static double* ages;
static double* pressures;

static const char* smoker(size_t row) { return row % 2 ? "yes" : "no"; }
static double age(size_t row) { return ages[row]; }
static double pressure(size_t row) { return pressures[row]; }
static const char* pressure_with_comma(size_t row) {
  const long tenths = lround(pressures[row] * 10);
  return format("%ld,%ld", tenths / 10, tenths % 10);
}
static double grade(size_t row) { return round(pressures[row] / 10); }
static double any_pulse(size_t row) { return 70 + 10 * sin((double)(row * row)); }

static odx_table* features(size_t rows) {
  odx_table* table = new_table(rows);
  add_reals_by(table, "age", age);
  add_text_by(table, "smoker", smoker);
  add_reals_by(table, "pulse", any_pulse);
  return table;
}

static odx_table* with_pressure(size_t rows) {
  odx_table* table = features(rows);
  add_reals_by(table, "pressure", pressure);
  return table;
}

static odx_table* draw_people(size_t rows) {
  ages = scratch(rows, sizeof *ages);
  pressures = scratch(rows, sizeof *pressures);
  for (size_t row = 0; row < rows; ++row) {
    ages[row] = 20 + 60 * uniform();
    const double error = row % 2 ? 10 + 6 * normal() : 2 * normal();
    pressures[row] = round(10 * (100 + ages[row] / 2 + error)) / 10;
  }
  return with_pressure(rows);
}

static odx_table* asked(void) {
  return table_of_text("age,smoker,pulse\n60,no,70\n60,yes,70\n900,no,70\n,,", ',');
}

static double width_at(const odx_table* result, size_t row) {
  return real_at(result, "high", row) - real_at(result, "low", row);
}

static void an_estimate_has_an_interval_as_wide_as_its_precedents_scatter(void** state) {
  (void)state;
  const odx_model* model = must_fit(draw_people(800), options);
  assert_true(has_note("taken as a measurement"));
  const odx_table* result = must(odx_cbr_classify, model, asked(), NULL);
  assert_close(real_at(result, "estimate", 0), 130, 1);
  assert_close(real_at(result, "estimate", 1), 140, 2);
  assert_true(width_at(result, 1) > 1.5 * width_at(result, 0));
  assert_string_equal(text_at(result, "status", 2), "no_precedent");
  assert_string_equal(text_at(result, "status", 3), "insufficient_data");
  assert_true(isnan(real_at(result, "estimate", 2)) && isnan(real_at(result, "low", 2)));
  assert_true(isnan(real_at(result, "best", 3)));
  assert_same_tables(result, must(odx_cbr_classify, reloaded(model), asked(), NULL));
}

static void intervals_hold_nine_in_ten_new_outcomes(void** state) {
  (void)state;
  const odx_model* model = must_fit(draw_people(800), options);
  const odx_table* result = must(odx_evaluate, model, draw_people(2000), NULL);
  assert_close(real_at(result, "coverage", 0), 0.9, 0.03);
  assert_close(real_at(result, "rmse", 0), sqrt((4 + 36) / 2.0), 0.3);
  assert_close(real_at(result, "mae", 0), 0.798 * 4, 0.25);
  assert_close(real_at(result, "baseline", 0), sqrt(75 + 25 + 20), 0.5);
}

static void a_stored_case_is_estimated_without_its_own_outcome(void** state) {
  (void)state;
  draw_people(60);
  ages[0] = 79;
  pressures[0] = 100;
  const odx_table* result =
      must(odx_cbr_classify, must_fit(with_pressure(60), options), NULL, NULL);
  assert_close(real_at(result, "best", 0), 139.5, 4);
}

static void one_wild_outcome_hardly_moves_an_estimate(void** state) {
  (void)state;
  draw_people(400);
  pressures[7] = 99999;
  const odx_model* model = must_fit(with_pressure(400), options);
  assert_true(has_note("drawn in"));
  assert_close(real_at(must(odx_cbr_classify, model, asked(), NULL), "estimate", 0), 130, 2);
}

static void a_measurement_as_text_gives_the_same_estimates(void** state) {
  (void)state;
  const odx_model* numbers = must_fit(draw_people(400), options);
  odx_table* text = features(400);
  add_text_by(text, "pressure", pressure_with_comma);
  assert_same_tables(must(odx_cbr_classify, must_fit(text, options), asked(), NULL),
                     must(odx_cbr_classify, numbers, asked(), NULL));
}

static void few_grades_stay_classes_unless_types_says_otherwise(void** state) {
  (void)state;
  draw_people(200);
  odx_table* table = features(200);
  add_reals_by(table, "grade", grade);
  const odx_model* classes = must_fit(table, "{\"outcome\": \"grade\"}");
  assert_close(real_at(must(odx_cbr_classify, classes, asked(), NULL), "class", 0), 13, 0);
  const odx_model* numbers =
      must_fit(table, "{\"outcome\": \"grade\", \"types\": {\"grade\": \"numeric\"}}");
  assert_close(real_at(must(odx_cbr_classify, numbers, asked(), NULL), "estimate", 1), 14, 0.4);
  const odx_model* codes =
      must_fit(with_pressure(200),
               "{\"outcome\": \"pressure\", \"types\": {\"pressure\": \"categorical\"}}");
  assert_true(real_at(must(odx_cbr_classify, codes, asked(), NULL), "confidence", 0) < 0.5);
}

static void retained_outcomes_move_the_estimates(void** state) {
  (void)state;
  const odx_model* model = must_fit(draw_people(300), options);
  draw_people(300);
  for (size_t row = 0; row < 300; ++row) pressures[row] += 10;
  const odx_model* grown = retained(model, with_pressure(300));
  assert_false(has_note("New outcomes"));
  assert_close(real_at(must(odx_cbr_classify, grown, asked(), NULL), "estimate", 0), 135, 2.5);
  assert_true(real_at(must(odx_neighbours, grown, asked(), NULL), "outcome", 0) > 115);
}

static void what_needs_classes_says_so(void** state) {
  (void)state;
  const odx_table* table = draw_people(100);
  const odx_model* model = must_fit(table, options);
  odx_model* smaller = NULL;
  assert_refused(odx_cbr_prune(context, model, "{\"size\": 50}", &smaller), ODX_ERROR_OPTION,
                 "is a measurement");
  assert_refused(try_verb(odx_cbr_competence, model, NULL, NULL), ODX_ERROR_OPTION,
                 "is a measurement");
  assert_refused(try_verb(odx_cbr_classify, model, NULL, "{\"votes\": true}"), ODX_ERROR_OPTION,
                 "is a measurement");
  assert_refused(try_fit(table, "{\"outcome\": \"pressure\", \"classifier\": \"bayes\"}"),
                 ODX_ERROR_OPTION, "is a measurement");
}

static void support_is_in_the_units_of_the_outcome(void** state) {
  (void)state;
  const odx_table* why = must(odx_cbr_explain, must_fit(draw_people(800), options), asked(), NULL);
  assert_close(real_at(why, "support", line_of(why, 0, "age")), 5, 1);
  assert_close(real_at(why, "support", line_of(why, 0, "smoker")), -5, 1);
  assert_close(real_at(why, "support", line_of(why, 0, "pulse")), 0, 0.5);
  assert_close(real_at(why, "typical", line_of(why, 0, "age")), 60, 4);
  assert_string_equal(text_at(why, "typical_category", line_of(why, 1, "smoker")), "yes");
}

static void a_page_shows_estimates_but_no_single_patients_outcome(void** state) {
  (void)state;
  const odx_table* table = draw_people(300);
  const char* page = must_report(must_fit(table, options), asked(), NULL);
  assert_int_equal(occurrences(page, "Estimated pressure: <b>1"), 2);
  assert_lacks(page, "grade");
  page = must_report(must_fit(table, "{\"outcome\": \"pressure\", \"k\": 1}"), asked(), NULL);
  assert_int_equal(occurrences(page, "pressure is withheld"), 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(an_estimate_has_an_interval_as_wide_as_its_precedents_scatter),
      TEST(intervals_hold_nine_in_ten_new_outcomes),
      TEST(a_stored_case_is_estimated_without_its_own_outcome),
      TEST(one_wild_outcome_hardly_moves_an_estimate),
      TEST(a_measurement_as_text_gives_the_same_estimates),
      TEST(few_grades_stay_classes_unless_types_says_otherwise),
      TEST(retained_outcomes_move_the_estimates),
      TEST(what_needs_classes_says_so),
      TEST(support_is_in_the_units_of_the_outcome),
      TEST(a_page_shows_estimates_but_no_single_patients_outcome),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
