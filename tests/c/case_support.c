/* odx_cbr_explain for classes, and the predictive values and AUC of odx_evaluate. */
#include "support/clinic.h"
#include "support/page.h"

static void the_deciding_lab_speaks_most_for_every_classifier(void** state) {
  (void)state;
  const Visit* past = draw_visits(600);
  const Visit today = {9001, 50, 70, 1.5, 190, "north", NULL};
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(past, 600, classifiers[c], "");
    const odx_table* why = must(odx_cbr_explain, model, table_of_visits(&today, 1), NULL);
    assert_int_equal(odx_table_row_count(why), 5);
    assert_string_equal(text_at(why, "best", 0), "hyper");
    assert_string_equal(text_at(why, "runner_up", 0), "well");
    assert_string_equal(text_at(why, "feature", 0), "t4");
    assert_true(real_at(why, "support", 0) > 0);
    assert_true(real_at(why, "typical", 0) > real_at(why, "rival", 0));
  }
}

static void a_page_names_the_supporting_columns_and_quotes_precedents_only_if_asked(void** state) {
  (void)state;
  const odx_model* model = fit_visits(draw_visits(600), 600, "bayes", "");
  const Visit visit = {9001, 50, 70, 1.5, 190, "north", NULL};
  const odx_table* today = table_of_visits(&visit, 1);
  assert_contains(must_report(model, today, NULL), "Supported by: <b>t4</b>");
  assert_lacks(must_report(model, today, NULL), "the precedents have");
  assert_contains(must_report(model, today, "{\"precedents\": true}"),
                  "<b>t4</b> (the precedents have 1");
}

/* From (1, 7), the cases of a lie at a mean of 2/3 and 6, and those of b at 10 and 0. */
static void support_is_the_difference_between_mean_distances(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(table_of_text("x,y,kind\n0,0,a\n1,2,a\n2,1,a\n10,7,b\n12,7,b", ','),
               "{\"outcome\": \"kind\", \"weights\": {\"x\": 1}, \"scale\": \"none\", "
               "\"metric\": \"manhattan\", \"k\": 3}");
  const odx_table* why = must(odx_cbr_explain, model, table_of_text("x,y\n1,7\n,", ','), NULL);
  assert_string_equal(text_at(why, "best", 0), "a");
  assert_close(real_at(why, "support", line_of(why, 0, "x")), 10 - 2.0 / 3, 1e-9);
  assert_close(real_at(why, "support", line_of(why, 0, "y")), -6, 1e-9);
  assert_close(real_at(why, "typical", line_of(why, 0, "y")), 1, 0);
  assert_close(real_at(why, "rival", line_of(why, 0, "x")), 11, 0);
  assert_true(isnan(real_at(why, "support", line_of(why, 1, "x"))));
}

/* Both classes have an SD of 1, so the log ratio at 2 is (9 - 1) / 2. */
static void under_bayes_support_is_the_log_likelihood_ratio(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(table_of_text("x,kind\n0,a\n1,a\n2,a\n4,b\n5,b\n6,b", ','),
               "{\"outcome\": \"kind\", \"classifier\": \"bayes\", \"density\": \"normal\"}");
  const odx_table* why = must(odx_cbr_explain, model, table_of_text("x\n2", ','), NULL);
  assert_close(real_at(why, "support", 0), 4, 1e-6);
}

/* The indicator of a has the slope -6/28 about the mean 3, and that of b the opposite. */
static void under_regression_support_is_the_part_in_the_fitted_difference(void** state) {
  (void)state;
  const odx_model* model = must_fit(table_of_text("x,kind\n0,a\n1,a\n2,a\n4,b\n5,b\n6,b", ','),
                                    "{\"outcome\": \"kind\", \"classifier\": \"regression\"}");
  const odx_table* why = must(odx_cbr_explain, model, table_of_text("x\n1", ','), NULL);
  assert_close(real_at(why, "support", 0), 2 * 2 * 6.0 / 28, 1e-9);
}

/* The posterior of b rises with x, so 5 of the 6 pairs of a b and an a are in order. */
static void predictive_values_and_auc_match_a_count_by_hand(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(table_of_text("x,kind\n0,a\n1,a\n2,a\n4,b\n5,b\n6,b", ','),
               "{\"outcome\": \"kind\", \"classifier\": \"bayes\", \"density\": \"normal\", "
               "\"floor\": 0}");
  const odx_table* result =
      must(odx_evaluate, model, table_of_text("x,kind\n0,a\n1,a\n5,a\n4,b\n6,b", ','), NULL);
  assert_string_equal(text_at(result, "class", 1), "b");
  assert_close(real_at(result, "ppv", 1), 2.0 / 3, 1e-12);
  assert_close(real_at(result, "npv", 1), 1, 1e-12);
  assert_close(real_at(result, "auc", 1), 5.0 / 6, 1e-12);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(the_deciding_lab_speaks_most_for_every_classifier),
      TEST(a_page_names_the_supporting_columns_and_quotes_precedents_only_if_asked),
      TEST(support_is_the_difference_between_mean_distances),
      TEST(under_bayes_support_is_the_log_likelihood_ratio),
      TEST(under_regression_support_is_the_part_in_the_fitted_difference),
      TEST(predictive_values_and_auc_match_a_count_by_hand),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
