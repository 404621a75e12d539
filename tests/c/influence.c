/* odx_influence. The R package's tests hold it to lm on larger designs. */
#include "support/support.h"

static odx_status try_influence(const char* rows, const char* options) {
  odx_table* result = NULL;
  const odx_status status = odx_influence(context, table_of_text(rows, ','), options, &result);
  odx_table_free(result);
  return status;
}

static odx_table* influence_of(const odx_table* table, const char* options) {
  odx_table* result = NULL;
  assert_ok(odx_influence(context, table, options, &result));
  return keep_table(result);
}

/* By hand: the line is y = 3 + 0.8 x, the residuals are -0.4, 0.8, -1, 1.2 and -0.6 with squares of
 * 3.6 in all, and the leverages are 1/5 + x^2/10. Without the first row the squares are 3.2. */
static void measures_stay_with_their_rows_around_a_gap(void** state) {
  (void)state;
  const odx_table* result = influence_of(
      table_of_text("who,x,y\nA,,7\nB,-2,1\nC,-1,3\nD,5,\nE,0,2\nF,1,5\nG,2,4", ','),
      "{\"response\": \"y\", \"features\": \"x\", \"id\": \"who\", \"coefficients\": true}");
  assert_true(has_note("2 rows with a missing value"));
  assert_true(isnan(real_at(result, "cooks_d", 0)) && isnan(real_at(result, "residual", 3)));
  assert_int_equal(flag_at(result, "outlier", 3), ODX_MISSING_CODE);
  assert_string_equal(text_at(result, "id", 1), "B");
  assert_close(real_at(result, "residual", 5), 1.2, 1e-12);
  assert_close(real_at(result, "leverage", 1), 0.6, 1e-12);
  assert_close(real_at(result, "cooks_d", 1), 0.16 * 0.6 / (2 * 1.2 * 0.16), 1e-12);
  assert_close(real_at(result, "dffits", 1), -sqrt(0.6 / 1.6), 1e-12);
  assert_close(real_at(result, "dfbetas", 1), 0.5, 1e-12);
  assert_close(real_at(result, "dfbetas_(Intercept)", 1), -sqrt(0.2 / 1.6), 1e-12);
}

static void the_default_flags_the_wrong_row_and_the_large_rule_many(void** state) {
  (void)state;
  double* cells = normal_cells(1200);
  for (size_t i = 0; i < 400; ++i) cells[3 * i] += cells[3 * i + 1] + (i == 7 ? 9 : 0);
  const odx_table* table = table_of_reals(400, 3, cells);
  const odx_table* result = influence_of(table, "{\"response\": \"x1\"}");
  assert_int_equal(count_flags(result, 0, 400), 1);
  assert_int_equal(flag_at(result, "outlier", 7), 1);
  const odx_table* large = influence_of(table, "{\"response\": \"x1\", \"cutoff\": \"large\"}");
  assert_true(count_flags(large, 0, 400) > 20);
  assert_close(real_at(large, "cooks_cutoff", 0), 0.01, 0);
}

/* By hand: with two rows a level, the first has residual -1 and leverage 1/2, and without it the
 * variance is (12 - 2) / 2. Its level's mean then moves by 1. The linear term is (high - low) /
 * sqrt(2) and the quadratic (low - 2 mid + high) / sqrt(6), each with a variance of 5/2. */
static void an_ordered_predictor_has_polynomial_terms(void** state) {
  (void)state;
  const char* rows = "dose,y\nlow,1\nlow,3\nmid,4\nmid,6\nhigh,7\nhigh,11";
  const char* options = "{\"response\": \"y\", \"features\": \"dose\", \"coefficients\": true, %s}";
  const char* levels = "\"levels\": {\"dose\": [\"low\", \"mid\", \"high\"]}";
  const odx_table* result = influence_of(
      table_of_text(rows, ','), format(options, format("%s, \"ordered\": \"dose\"", levels)));
  assert_close(real_at(result, "dfbetas_dose.L", 0), 1 / sqrt(5), 1e-12);
  assert_close(real_at(result, "dfbetas_dose.Q", 0), -1 / sqrt(15), 1e-12);
  result = influence_of(table_of_text(rows, ','), format(options, levels));
  assert_close(real_at(result, "dfbetas_dose_high", 0), 1 / sqrt(5), 1e-12);
  assert_refused(try_influence(rows, format(options, "\"ordered\": \"doze\"")), ODX_ERROR_OPTION,
                 "doze");
  assert_refused(try_influence(rows, format(options, "\"levels\": {\"doze\": \"low\"}")),
                 ODX_ERROR_OPTION, "doze");
}

static void an_exact_fit_flags_nothing(void** state) {
  (void)state;
  double* cells = normal_cells(100);
  for (size_t i = 0; i < 50; ++i) cells[2 * i] = 0.1 + 3 * cells[2 * i + 1];
  assert_int_equal(
      count_flags(influence_of(table_of_reals(50, 2, cells), "{\"response\": \"x1\"}"), 0, 50), 0);
}

static void a_number_too_wild_to_measure_is_still_flagged(void** state) {
  (void)state;
  double* cells = normal_cells(150);
  cells[1] = 999999999999;
  for (size_t i = 1; i < 40; ++i) cells[3 * i + 2] = NAN;
  const odx_table* result = influence_of(table_of_reals(50, 3, cells), "{\"response\": \"x1\"}");
  assert_true(has_note("most rows lack them: \"x3\""));
  assert_int_equal(flag_at(result, "outlier", 0), 1);
  assert_int_equal(flag_at(result, "outlier", 1), 0);
}

static void each_group_has_a_fit_of_its_own(void** state) {
  (void)state;
  const odx_table* result =
      influence_of(table_of_text("g,x,y\na,-2,1\na,-1,3\nb,0,90\na,0,2\na,1,5\na,2,4", ','),
                   "{\"response\": \"y\", \"features\": \"x\", \"by\": \"g\"}");
  assert_true(has_note("Too small to fit: 1 group"));
  assert_close(real_at(result, "residual", 4), 1.2, 1e-12);
  assert_true(isnan(real_at(result, "residual", 2)));
}

static void a_regression_that_cannot_work_says_why(void** state) {
  (void)state;
  const char* rows = "a,b,c,y\n1.5,2.5,u,3.5\n2.5,1.5,v,5.5\n4.5,4.5,u,1.5\n3.5,9.5,v,2.5";
  assert_refused(try_influence(rows, NULL), ODX_ERROR_OPTION, "response");
  assert_refused(try_influence(rows, "{\"response\": \"z\"}"), ODX_ERROR_OPTION,
                 "response names \"z\"");
  assert_refused(try_influence(rows, "{\"response\": \"c\"}"), ODX_ERROR_DATA, "numeric");
  assert_refused(try_influence(rows, "{\"response\": \"y\", \"features\": [\"y\"]}"),
                 ODX_ERROR_OPTION, "leave it out");
  assert_refused(try_influence(rows, "{\"response\": \"y\", \"features\": [\"a\", \"b\", \"c\"]}"),
                 ODX_ERROR_DATA, "4 parameters");
  assert_refused(try_influence(rows, "{\"response\": \"y\", \"outcome\": \"c\"}"), ODX_ERROR_OPTION,
                 "outcome");
  assert_refused(try_influence("x,y\n1,\n2,\n,3\n,4", "{\"response\": \"y\", \"features\": \"x\"}"),
                 ODX_ERROR_DATA, "has 0");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(measures_stay_with_their_rows_around_a_gap),
      TEST(the_default_flags_the_wrong_row_and_the_large_rule_many),
      TEST(an_ordered_predictor_has_polynomial_terms),
      TEST(an_exact_fit_flags_nothing),
      TEST(a_number_too_wild_to_measure_is_still_flagged),
      TEST(each_group_has_a_fit_of_its_own),
      TEST(a_regression_that_cannot_work_says_why),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
