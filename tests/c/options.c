/* Bad options get an error that says what to change. */
#include "support/support.h"

static odx_table* small_table(void) { return table_of_reals(30, 2, normal_cells(60)); }

static void a_fit_refuses_bad_options(void** state) {
  (void)state;
  const char* cases[][2] = {
      {"{\"neighbors\": 3}", "\"neighbors\" is not an option of odx_fit"},
      {"{\"neighbors\": 3}", "\"contamination\""},
      {"{\"method\": \"forest\"}",
       "\"auto\", \"knn\", \"lof\", \"db\", \"gmm\", \"copod\", \"ecod\", \"iforest\" and "
       "\"autoencoder\", not \"forest\""},
      {"{\"method\": \"lof\", \"aggregate\": \"mean\"}", "\"aggregate\" is not an option"},
      {"{\"method\": \"gmm\", \"scale\": \"none\"}", "with method \"gmm\""},
      {"{\"method\": \"db\", \"radius\": 1, \"alpha\": 0.1}", "\"alpha\" is not an option"},
      {"{\"classifier\": \"bayes\"}", "no outcome"},
      {"{\"k\": 0}", "1 or more, not 0"},
      {"{\"k\": 2.5}", "whole number"},
      {"{\"k\": [2, 3]}", "not [2,3]"},
      {"{\"k\": \"5\"}", "not \"5\""},
      {"{\"alpha\": 5}", "above 0 and below 1"},
      {"{\"alpha\": 0.1, \"contamination\": 0.1}", "not both"},
      {"{\"weights\": [1, 2]}", "by name"},
      {"{\"k\": 1, \"k\": 2}", "\"k\" twice"},
      {"{k: 5}", "not valid JSON near character 2"},
      {"[5]", "JSON object"},
  };
  const odx_table* table = small_table();
  for (size_t i = 0; i < COUNT(cases); ++i) {
    assert_refused(try_fit(table, cases[i][0]), ODX_ERROR_OPTION, cases[i][1]);
  }
}

static void a_verb_refuses_bad_options(void** state) {
  (void)state;
  const struct {
    verb_fn verb;
    const char* options;
    const char* words;
  } cases[] = {
      {odx_score, "{\"alpha\": 0.05}", "not an option of odx_score"},
      {odx_score, "{\"rows\": 30}", "no row 30: the table has 30 rows, counted from 0"},
      {odx_score, "{\"id\": \"A\"}", "without an \"id\""},
      {odx_score, "{\"id\": \"A\", \"rows\": 1}", "not both"},
      {odx_explain, "{\"cutoffs\": [0.99, 0.9]}", "the lower first"},
      {odx_explain, "{\"columns\": \"x3\"}", "the features are \"x1\" and \"x2\""},
      {odx_neighbours, "{\"k\": 30}", "k = 30 needs at least 31 rows"},
  };
  const odx_model* model = must_fit(small_table(), NULL);
  for (size_t i = 0; i < COUNT(cases); ++i) {
    assert_refused(try_verb(cases[i].verb, model, NULL, cases[i].options), ODX_ERROR_OPTION,
                   cases[i].words);
  }
}

static void an_option_error_names_the_verb_that_was_called(void** state) {
  (void)state;
  odx_table* scores = NULL;
  odx_table* explanations = NULL;
  assert_refused(odx_assess(context, must_fit(small_table(), NULL), NULL, "{\"bogus\": 1}", &scores,
                            &explanations),
                 ODX_ERROR_OPTION, "not an option of odx_assess");
}

static void null_means_the_default(void** state) {
  (void)state;
  const odx_table* table = small_table();
  assert_same_tables(must(odx_score, must_fit(table, "{\"k\": null, \"id\": null}"), NULL, ""),
                     must(odx_score, must_fit(table, NULL), NULL, "{}"));
}

static void rows_count_from_the_hosts_first_row(void** state) {
  (void)state;
  const odx_model* model = must_fit(small_table(), NULL);
  const double first = real_at(must(odx_score, model, NULL, NULL), "score", 0);
  odx_context_set_first_row(context, 1);
  const odx_table* scores = must(odx_score, model, NULL, "{\"rows\": [30, 1]}");
  assert_int_equal(integer_at(scores, "row", 1), 1);
  assert_close(real_at(scores, "score", 1), first, 0);
  assert_refused(try_verb(odx_score, model, NULL, "{\"rows\": 0}"), ODX_ERROR_OPTION, "from 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_fit_refuses_bad_options),
      TEST(a_verb_refuses_bad_options),
      TEST(an_option_error_names_the_verb_that_was_called),
      TEST(null_means_the_default),
      TEST(rows_count_from_the_hosts_first_row),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
