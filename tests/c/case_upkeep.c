/* Fitting, growing and evaluating a case base, and the input that is refused. */
#include <string.h>

#include "support/clinic.h"

static void retaining_adds_new_cases_and_labels_and_keeps_the_measure(void** state) {
  (void)state;
  Visit* visits = draw_visits(225);
  for (size_t i = 200; i < 225; ++i) {
    visits[i].t4 = 20 + normal();
    visits[i].tsh = exp(0.4 * normal());
    visits[i].diagnosis = "central";
    visits[i].ward = "annex";
  }
  visits[220].diagnosis = NULL;
  visits[221] = visits[219];
  const Visit query = {1, 50, 75, 1, 20, "annex", NULL};
  const odx_table* first = table_of_visits(visits, 1);
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 200, classifiers[c], "");
    const odx_table* before = classified(model, &query, 1);
    const odx_model* grown = retained(model, table_of_visits(visits + 190, 35));
    assert_true(has_note("Retained 23 cases; skipped 11 already there; skipped 1 with no outcome"));
    assert_true(has_note("New outcomes: \"central\""));
    assert_string_equal(text_at(classified(reloaded(grown), &query, 1), "class", 0), "central");
    assert_same_tables(before, classified(model, &query, 1));
    assert_close(real_at(must(odx_neighbours, grown, first, NULL), "distance", 0),
                 real_at(must(odx_neighbours, model, first, NULL), "distance", 0), 0);
  }
}

static void cases_without_a_label_are_never_precedents(void** state) {
  (void)state;
  Visit* visits = draw_visits(100);
  for (size_t i = 0; i < 100; i += 2) visits[i].diagnosis = NULL;
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 100, classifiers[c], "");
    assert_true(has_note("50 rows with no value of \"diagnosis\""));
    assert_int_equal(count_text(must(odx_neighbours, model, NULL, NULL), "outcome", ""), 0);
    assert_int_equal(count_text(must(odx_cbr_classify, model, NULL, NULL), "best", ""), 0);
    must(odx_evaluate, model, NULL, NULL);
    assert_true(has_note("Not counted: 50 rows"));
  }
}

static void a_class_of_one_case_cannot_propose_itself(void** state) {
  (void)state;
  Visit* visits = draw_visits(80);
  visits[0].diagnosis = "unique";
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 80, classifiers[c], "");
    assert_true(has_note("Only one case"));
    assert_close(
        real_at(must(odx_cbr_classify, model, NULL, "{\"votes\": true}"), "share_unique", 0), 0, 0);
  }
}

static void a_blank_row_gets_no_proposal_and_no_rows_get_no_lines(void** state) {
  (void)state;
  const Visit* visits = draw_visits(80);
  const Visit blank = {NAN, NAN, NAN, NAN, NAN, NULL, NULL};
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 80, classifiers[c], "");
    const odx_table* classes = classified(model, &blank, 1);
    assert_string_equal(text_at(classes, "status", 0), "insufficient_data");
    assert_string_equal(text_at(classes, "best", 0), "");
    assert_int_equal(odx_table_row_count(classified(model, visits, 0)), 0);
  }
}

static void drop_outliers_judges_within_each_class(void** state) {
  (void)state;
  Visit* visits = draw_visits(306);
  visits[0] = (Visit){1, 50, 75, 1, 300, "north", "hypo"};
  for (size_t i = 300; i < 306; ++i) {
    visits[i].t4 = 900 + 20 * normal();
    visits[i].diagnosis = "storm";
  }
  const odx_model* model = fit_visits(visits, 306, "distance", ", \"drop_outliers\": true");
  assert_true(has_note("drop_outliers set apart"));
  const odx_table* cases = must(odx_cbr_competence, model, NULL, NULL);
  assert_string_equal(text_at(cases, "category", 0), "");
  assert_in_range(count_text(cases, "category", ""), 1, 15);
  for (size_t i = 300; i < 306; ++i) assert_string_not_equal(text_at(cases, "category", i), "");
}

static void grouping_by_the_outcome_does_not_change_a_proposal(void** state) {
  (void)state;
  const Visit* visits = draw_visits(150);
  const odx_table* rows = table_of_text("age,pulse,tsh,t4,ward\n50,70,30,60,west", ',');
  assert_same_tables(
      must(odx_cbr_classify, fit_visits(visits, 150, "distance", ""), rows, NULL),
      must(odx_cbr_classify, fit_visits(visits, 150, "distance", ", \"by\": \"diagnosis\""), rows,
           NULL));
}

/* By hand: the proposals are a, a, b, b and none. */
static void evaluation_counts_a_declined_row_as_a_miss(void** state) {
  (void)state;
  const odx_model* model = must_fit(table_of_text("x,y\n0,a\n1,a\n5,b\n6,b", ','),
                                    "{\"outcome\": \"y\", \"features\": \"x\", \"k\": 1}");
  const odx_table* result =
      must(odx_evaluate, model, table_of_text("x,y\n0,a\n1,a\n5,a\n6,b\n900,a", ','), NULL);
  const char* counts[] = {"tp", "fp", "tn", "fn", "declined"};
  const int expected[][5] = {{2, 0, 1, 2, 1}, {1, 1, 3, 0, 0}};
  for (size_t i = 0; i < 10; ++i)
    assert_int_equal(integer_at(result, counts[i % 5], i / 5), expected[i / 5][i % 5]);
  assert_close(real_at(result, "sensitivity", 0), 0.5, 0);
  assert_close(real_at(result, "specificity", 1), 0.75, 0);
  assert_close(real_at(result, "accuracy", 0), 0.6, 0);
  assert_close(real_at(result, "error", 1), 0.2, 0);
  assert_close(real_at(result, "overall", 0), 0.6, 0);
  assert_close(real_at(result, "baseline", 0), 0.8, 0);
  /* The rows are led by a, a, b, b and b, so the third and the last are led wrongly. */
  const odx_table* classes =
      must(odx_cbr_classify, model, table_of_text("x\n0\n1\n5\n6\n900", ','), NULL);
  double squares = 0;
  for (size_t i = 0; i < 5; ++i) {
    squares += pow(real_at(classes, "confidence", i) - (i == 2 || i == 4 ? 0 : 1), 2);
  }
  assert_close(real_at(result, "mse", 0), squares / 5, 1e-12);
}

/* By hand: 50 and 90 are flagged. */
static void a_detector_is_evaluated_against_the_truth(void** state) {
  (void)state;
  const odx_table* table =
      table_of_text("x,bad,kind\n0,0,ok\n1,0,ok\n2,1,typo\n3,0,ok\n50,1,typo\n90,0,ok\n2.5,,", ',');
  const odx_model* model = must_fit(
      table,
      "{\"method\": \"db\", \"k\": 1, \"radius\": 5, \"scale\": \"none\", \"features\": \"x\"}");
  const odx_table* result = must(odx_evaluate, model, table, "{\"truth\": \"bad\"}");
  assert_string_equal(text_at(result, "class", 0), "outlier");
  assert_close(real_at(result, "sensitivity", 0), 0.5, 0);
  assert_close(real_at(result, "specificity", 0), 0.75, 0);
  assert_same_tables(
      result, must(odx_evaluate, model, table, "{\"truth\": \"kind\", \"positive\": \"typo\"}"));
  assert_same_tables(result,
                     must(odx_evaluate, model, NULL, "{\"truth\": [0, 0, 1, 0, 1, 0, \"NA\"]}"));
  assert_refused(try_verb(odx_evaluate, model, table, "{\"truth\": \"kind\"}"), ODX_ERROR_DATA,
                 "positive");
  assert_refused(try_verb(odx_evaluate, model, NULL, "{\"truth\": \"bad\"}"), ODX_ERROR_OPTION,
                 "pass the table");
  assert_refused(try_verb(odx_evaluate, model, table, "{\"truth\": \"x\"}"), ODX_ERROR_OPTION,
                 "seen the answers");
}

static void the_case_verbs_need_an_outcome(void** state) {
  (void)state;
  const odx_table* table = table_of_visits(draw_visits(30), 30);
  const odx_model* model = must_fit(table, NULL);
  const verb_fn verbs[] = {odx_cbr_classify, odx_cbr_competence, odx_evaluate};
  for (size_t i = 0; i < COUNT(verbs); ++i) {
    assert_refused(try_verb(verbs[i], model, NULL, NULL), ODX_ERROR_OPTION, "\"outcome\"");
  }
  odx_model* none = NULL;
  assert_refused(odx_cbr_retain(context, model, table, NULL, &none), ODX_ERROR_OPTION,
                 "\"outcome\"");
  assert_refused(odx_cbr_prune(context, model, "{\"size\": 9}", &none), ODX_ERROR_OPTION,
                 "\"outcome\"");
}

static void a_fit_that_cannot_work_says_why(void** state) {
  (void)state;
  Visit* visits = draw_visits(1100);
  const odx_table* table = table_of_visits(visits, 30);
  const char* refusals[][2] = {
      {"\"rule\": \"ml\"", "rule"},
      {"\"classifier\": \"forest\"", "regression"},
      {"\"classifier\": \"bayes\", \"priors\": {\"well\": 1}", "lacks \"hyper\""},
      {"\"classifier\": \"bayes\", \"thresholds\": {\"wel\": 1}", "\"wel\""},
      {"\"classifier\": \"bayes\", \"rule\": \"ml\", \"priors\": {\"well\": 1}", "no priors"},
      {"\"k\": 31", "k = 31"}};
  for (size_t i = 0; i < COUNT(refusals); ++i) {
    assert_refused(try_fit(table, format("{\"outcome\": \"diagnosis\", %s}", refusals[i][0])),
                   ODX_ERROR_OPTION, refusals[i][1]);
  }
  assert_refused(try_fit(table_of_reals(6, 9, normal_cells(54)),
                         "{\"outcome\": \"x1\", \"classifier\": \"regression\"}"),
                 ODX_ERROR_DATA, "parameters");
  assert_refused(try_fit(table_of_visits(visits, 1100),
                         "{\"outcome\": \"t4\", \"types\": {\"t4\": \"categorical\"}}"),
                 ODX_ERROR_LIMIT, "classes");
  for (size_t i = 0; i < 30; ++i) visits[i].diagnosis = NULL;
  assert_refused(try_fit(table_of_visits(visits, 30), "{\"outcome\": \"diagnosis\"}"),
                 ODX_ERROR_DATA, "\"diagnosis\"");
}

static void another_outcome_for_a_stored_case_is_counted_or_replaces_it(void** state) {
  (void)state;
  const odx_model* model = must_fit(table_of_text("id,x,y\np,0,a\nq,1,a\nr,5,b\ns,6,b", ','),
                                    "{\"outcome\": \"y\", \"id\": \"id\", \"features\": \"x\"}");
  /* Only q has the same features as before. */
  const odx_table* rows = table_of_text("id,x,y\nr,4,a\nq,1,b", ',');
  const odx_model* both = retained(model, rows);
  assert_true(has_note("Also kept 1 earlier case"));
  assert_int_equal(odx_table_row_count(must(odx_cbr_classify, both, NULL, NULL)), 6);
  const odx_model* starts[] = {model, both};
  for (size_t i = 0; i < COUNT(starts); ++i) {
    odx_model* corrected = NULL;
    assert_ok(odx_cbr_retain(context, starts[i], rows, "{\"correct\": true}", &corrected));
    assert_true(has_note("Replaced 1 earlier case"));
    const odx_table* cases = must(odx_cbr_classify, keep_model(corrected), NULL, NULL);
    assert_int_equal(odx_table_row_count(cases), 5);
    assert_string_equal(text_at(cases, "id", i == 0 ? 1 : 4), "q");
    const odx_table* nearest = must(odx_neighbours, corrected, table_of_text("x\n1", ','), NULL);
    assert_string_equal(text_at(nearest, "outcome", 0), "b");
  }
  odx_model* none = NULL;
  assert_refused(
      odx_cbr_retain(context, model, table_of_text("x,y\n1,b", ','), "{\"correct\": true}", &none),
      ODX_ERROR_OPTION, "\"id\"");
}

static void leaving_out_the_cases_of_a_pruned_base_comes_with_a_warning(void** state) {
  (void)state;
  const odx_model* model = fit_visits(draw_visits(100), 100, "distance", "");
  const odx_model* smaller = reloaded(pruned(model, "{\"size\": 0.5}"));
  must(odx_evaluate, smaller, NULL, NULL);
  assert_true(has_note("understates"));
  must(odx_evaluate, smaller, table_of_visits(draw_visits(20), 20), NULL);
  assert_false(has_note("understates"));
  must(odx_evaluate, model, NULL, NULL);
  assert_false(has_note("understates"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(retaining_adds_new_cases_and_labels_and_keeps_the_measure),
      TEST(another_outcome_for_a_stored_case_is_counted_or_replaces_it),
      TEST(leaving_out_the_cases_of_a_pruned_base_comes_with_a_warning),
      TEST(cases_without_a_label_are_never_precedents),
      TEST(a_class_of_one_case_cannot_propose_itself),
      TEST(a_blank_row_gets_no_proposal_and_no_rows_get_no_lines),
      TEST(drop_outliers_judges_within_each_class),
      TEST(grouping_by_the_outcome_does_not_change_a_proposal),
      TEST(evaluation_counts_a_declined_row_as_a_miss),
      TEST(a_detector_is_evaluated_against_the_truth),
      TEST(the_case_verbs_need_an_outcome),
      TEST(a_fit_that_cannot_work_says_why),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
