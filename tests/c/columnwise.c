/* copod, ecod, iforest and autoencoder: hand calculations, what each must find, and how often each
 * may be wrong. */
#include <string.h>

#include "support/support.h"

enum { WIDTH = 6 };
static const char* const methods[] = {"copod", "ecod", "iforest", "autoencoder"};

static const char* with_method(size_t method, const char* more) {
  return format("{\"method\": \"%s\"%s}", methods[method], more);
}

/* x2 follows x1 closely, and x4, which is skewed, follows x3. A patient's visits are alike. */
static double* related_cells(size_t rows, size_t visits) {
  double* cells = scratch(rows * WIDTH, sizeof *cells);
  double patient[WIDTH];
  for (size_t i = 0; i < rows; ++i) {
    double* row = cells + i * WIDTH;
    for (size_t j = 0; j < WIDTH; ++j) {
      if (i % visits == 0) patient[j] = normal();
      row[j] = patient[j] + 0.1 * normal();
    }
    row[1] = row[0] + 0.1 * row[1];
    row[3] = exp(0.2 * row[2] + 0.2 * row[3]);
  }
  return cells;
}

static odx_table* related_table(size_t rows) {
  return table_of_reals(rows, WIDTH, related_cells(rows, 1));
}

static void leave_gaps(double* cells, size_t rows, size_t every) {
  for (size_t row = 0; row < rows; row += every)
    cells[row * WIDTH + (size_t)(uniform() * WIDTH)] = NAN;
}

static odx_model* fit_of_one_column(size_t rows, const double* cells, const char* options) {
  return must_fit(table_of_reals(rows, 1, cells),
                  format("{%s, \"features\": \"x1\", \"types\": {\"x1\": \"numeric\"}}", options));
}

static void tails_match_a_hand_calculation(void** state) {
  (void)state;
  /* Skewed to the right. The median is 2, so 18 is twice as far from it as the highest value. */
  const double cells[] = {1, 2, 2, 3, 10};
  const double fresh[] = {2.5, 18};
  const double right[] = {0,      log(5.0 / 4), log(5.0 / 4), log(5.0 / 2),
                          log(5), log(2.5),     2 * log(5)};
  const double left[] = {log(5), log(5.0 / 3), log(5.0 / 3), log(5.0 / 4), 0, log(5.0 / 3), 0};
  for (size_t is_ecod = 0; is_ecod < 2; ++is_ecod) {
    const odx_model* model =
        fit_of_one_column(5, cells, format("\"method\": \"%s\"", methods[is_ecod]));
    const odx_table* own = must(odx_score, model, NULL, NULL);
    const odx_table* others = must(odx_score, model, table_of_reals(2, 1, fresh), NULL);
    for (size_t i = 0; i < COUNT(right); ++i) {
      assert_close(i < 5 ? real_at(own, "score", i) : real_at(others, "score", i - 5),
                   fmax(right[i], is_ecod ? left[i] : (left[i] + right[i]) / 2), 1e-12);
    }
  }
}

static void a_symmetric_column_counts_both_tails_in_any_unit(void** state) {
  (void)state;
  const odx_model* model =
      fit_of_one_column(5, (double[]){0.1, 0.2, 0.3, 0.4, 0.5}, "\"method\": \"ecod\"");
  assert_close(real_at(must(odx_score, model, NULL, NULL), "score", 1), log(2.5) + log(1.25),
               1e-12);
}

static void paths_match_a_hand_calculation(void** state) {
  (void)state;
  /* The first cut sets 4 apart three times in four, and 0 otherwise. 1 always takes two cuts. The
   * mean path among three rows is 5 / 3. 3.999 stands in for 4, whose path is shortened
   * further for lying so far past the other rows. */
  const odx_model* model =
      fit_of_one_column(3, (double[]){0, 1, 4}, "\"method\": \"iforest\", \"trees\": 4000");
  const odx_table* scores =
      must(odx_score, model, table_of_reals(3, 1, (double[]){0, 1, 3.999}), NULL);
  const double paths[] = {1.75, 2, 1.25};
  for (size_t i = 0; i < COUNT(paths); ++i)
    assert_close(-log2(real_at(scores, "score", i)) * 5 / 3, paths[i], i == 1 ? 1e-3 : 0.025);
}

static void rows_that_no_cut_can_part_add_their_mean_path(void** state) {
  (void)state;
  /* Every tree has one cut. c(2) = 1, c(4) = 13 / 6 and c(6) = 2.9. */
  const odx_model* model =
      fit_of_one_column(6, (double[]){0, 0, 0, 0, 1, 1}, "\"method\": \"iforest\"");
  const odx_table* scores = must(odx_score, model, NULL, NULL);
  assert_close(real_at(scores, "score", 0), exp2(-(1 + 13.0 / 6) / 2.9), 1e-6);
  assert_close(real_at(scores, "score", 5), exp2(-2 / 2.9), 1e-6);
  assert_close(real_at(must(odx_explain, model, NULL, NULL), "deviation", 5), 0.9, 1e-5);
}

static void the_autoencoder_finds_a_broken_relation_and_says_what_would_fit(void** state) {
  (void)state;
  const odx_model* model = must_fit(related_table(600), with_method(3, ""));
  const odx_table* rows =
      table_of_reals(3, WIDTH, (double[]){1, 1, 0, 1, 0, 0, 1, -1, 0, 1, 0, 0, 1, 100, 0, 1, 0, 0});
  const odx_table* scores = must(odx_score, model, rows, NULL);
  assert_int_equal(flag_at(scores, "outlier", 0), 0);
  assert_int_equal(flag_at(scores, "outlier", 1), 1);
  assert_contains(text_at(scores, "reason", 2), "x2 is 100; the other values suggest ");
  const odx_table* lines = must(odx_explain, model, rows, NULL);
  assert_close(real_at(lines, "expected", line_of(lines, 2, "x2")), 1, 0.2);
}

static void a_value_far_outside_the_training_range_is_flagged_among_many_columns(void** state) {
  (void)state;
  enum { ROWS = 150, MANY = 80 };
  const odx_table* table = table_of_reals(ROWS, MANY, normal_cells((size_t)ROWS * MANY));
  double* cells = normal_cells((size_t)2 * MANY);
  cells[10] = 50;
  cells[MANY + 20] = -50;
  for (size_t i = 0; i < COUNT(methods); ++i) {
    const odx_model* model = must_fit(table, with_method(i, i == 3 ? ", \"epochs\": 10" : ""));
    const odx_table* scores = must(odx_score, model, table_of_reals(2, MANY, cells), NULL);
    assert_int_equal(count_flags(scores, 0, 2), 2);
    assert_string_equal(text_at(scores, "feature", 0), "x11");
    assert_string_equal(text_at(scores, "feature", 1), "x21");
  }
}

static void wild_training_values_hide_no_later_one(void** state) {
  (void)state;
  enum { ROWS = 400 };
  double* cells = related_cells(ROWS, 1);
  double* fresh = related_cells(2, 1);
  cells[0] = 470;
  cells[WIDTH] = 47;
  cells[(size_t)2 * WIDTH + 4] = -90;
  fresh[0] = 44;
  fresh[WIDTH + 4] = -60;
  for (size_t i = 0; i < 3; ++i) {
    const odx_model* model = must_fit(table_of_reals(ROWS, WIDTH, cells), with_method(i, ""));
    const odx_table* scores = must(odx_score, model, table_of_reals(2, WIDTH, fresh), NULL);
    assert_int_equal(count_flags(scores, 0, 2), 2);
    assert_string_equal(text_at(scores, "feature", 0), "x1");
    assert_string_equal(text_at(scores, "feature", 1), "x5");
  }
}

static void a_method_that_takes_columns_alone_gives_the_median_as_such(void** state) {
  (void)state;
  const odx_table* table = related_table(300);
  const odx_table* row = table_of_reals(1, WIDTH, (double[]){0, 0, 0, 70, 0, 0});
  for (size_t i = 0; i < 3; ++i) {
    const odx_model* model = must_fit(table, with_method(i, ""));
    assert_contains(text_at(must(odx_score, model, row, NULL), "reason", 0),
                    "x4 is 70; the median is ");
    assert_close(real_at(must(odx_explain, model, row, NULL), "expected", 0), 1, 0.1);
  }
}

static void an_unseen_category_scores_above_a_usual_one(void** state) {
  (void)state;
  enum { ROWS = 300 };
  const char* names[] = {"north", "south", "east"};
  const char** wards = scratch(ROWS, sizeof *wards);
  for (size_t row = 0; row < ROWS; ++row) wards[row] = names[row % 3];
  odx_table* table = related_table(ROWS);
  assert_ok(odx_table_add_text(context, table, "ward", wards));
  odx_table* rows = table_of_reals(2, WIDTH, (double[]){0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0});
  assert_ok(odx_table_add_text(context, rows, "ward", (const char*[]){"south", "moon"}));
  for (size_t i = 0; i < COUNT(methods); ++i) {
    const odx_table* scores = must(odx_score, must_fit(table, with_method(i, "")), rows, NULL);
    assert_true(real_at(scores, "score", 1) > 1.2 * real_at(scores, "score", 0));
    assert_string_equal(text_at(scores, "feature", 1), "ward");
  }
}

static void a_column_with_no_weight_has_no_say(void** state) {
  (void)state;
  const odx_table* table = related_table(100);
  const odx_table* rows =
      table_of_reals(2, WIDTH, (double[]){1, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0, 500});
  for (size_t i = 0; i < COUNT(methods); ++i) {
    const odx_model* model = must_fit(table, with_method(i, ", \"weights\": {\"x6\": 0}"));
    const odx_table* scores = must(odx_score, model, rows, NULL);
    assert_close(real_at(scores, "score", 1), real_at(scores, "score", 0), 0);
  }
}

static void the_alarm_rate_is_near_alpha_with_and_without_gaps(void** state) {
  (void)state;
  enum { ROWS = 1500, FRESH = 2000 };
  for (size_t trial = 0; trial < 2 * COUNT(methods); ++trial) {
    double* cells = related_cells(ROWS, 1);
    if (trial % 2 == 1) leave_gaps(cells, ROWS, 2);
    const odx_model* model =
        must_fit(table_of_reals(ROWS, WIDTH, cells), with_method(trial / 2, ", \"alpha\": 0.05"));
    double* fresh = related_cells((size_t)2 * FRESH, 1);
    leave_gaps(fresh, FRESH, 1);
    const odx_table* scores =
        must(odx_score, model, table_of_reals((size_t)2 * FRESH, WIDTH, fresh), NULL);
    assert_in_range(count_flags(scores, 0, FRESH), FRESH * 0.03, FRESH * 0.08);
    assert_in_range(count_flags(scores, FRESH, (size_t)2 * FRESH), FRESH * 0.03, FRESH * 0.08);
  }
}

/* A patient's own visits would vouch for each other, and make every new patient look odd. */
static void the_alarm_rate_holds_for_new_patients_after_few_with_many_visits(void** state) {
  (void)state;
  enum { VISITS = 8, ROWS = 60 * VISITS, FRESH = 500, FITS = 4 };
  double* patients = scratch(ROWS, sizeof *patients);
  for (size_t row = 0; row < ROWS; ++row) patients[row] = floor((double)row / VISITS);
  for (size_t i = 0; i < COUNT(methods); ++i) {
    size_t flags = 0;
    for (size_t fit = 0; fit < FITS; ++fit) {
      odx_table* table = table_of_reals(ROWS, WIDTH, related_cells(ROWS, VISITS));
      assert_ok(odx_table_add_reals(context, table, "patient", patients));
      const odx_model* model =
          must_fit(table, with_method(i, ", \"alpha\": 0.1, \"id\": \"patient\""));
      flags += count_flags(must(odx_score, model, related_table(FRESH), NULL), 0, FRESH);
    }
    assert_in_range(flags, FITS * FRESH * 0.05, FITS * FRESH * 0.15);
  }
}

/* Past these sizes the forest and the network are calibrated in another way. */
static void the_alarm_rate_holds_after_a_table_larger_than_the_sample(void** state) {
  (void)state;
  enum { ROWS = 5000 };
  const odx_table* table = related_table(ROWS);
  const odx_table* fresh = related_table(ROWS);
  const char* options[] = {with_method(2, ", \"trees\": 30"),
                           with_method(3, ", \"sample_size\": 4000")};
  for (size_t i = 0; i < COUNT(options); ++i) {
    const odx_table* scores = must(odx_score, must_fit(table, options[i]), fresh, NULL);
    assert_in_range(count_flags(scores, 0, ROWS), ROWS / 200, ROWS / 50);
  }
}

static void the_rows_of_one_patient_or_of_a_tiny_table_are_not_all_flagged(void** state) {
  (void)state;
  enum { ROWS = 30 };
  odx_table* visits = related_table(ROWS);
  assert_ok(odx_table_add_reals(context, visits, "patient", scratch(ROWS, sizeof(double))));
  for (size_t i = 0; i < COUNT(methods); ++i) {
    const odx_model* model = must_fit(visits, with_method(i, ", \"id\": \"patient\""));
    assert_in_range(count_flags(must(odx_score, model, NULL, NULL), 0, ROWS), 0, 2);
    for (size_t rows = 2; rows < 8; ++rows) {
      model = must_fit(table_of_reals(rows, 2, normal_cells(2 * rows)),
                       with_method(i, ", \"features\": [\"x1\", \"x2\"]"));
      assert_in_range(count_flags(must(odx_score, model, NULL, NULL), 0, rows), 0, 1);
    }
  }
}

static void each_option_changes_the_scores(void** state) {
  (void)state;
  const odx_table* table = related_table(60);
  const char* options[] = {", \"trees\": 7",  ", \"sample_size\": 20", ", \"hidden\": [4, 2, 4]",
                           ", \"epochs\": 3", ", \"sample_size\": 20", ", \"learning_rate\": 0.1"};
  for (size_t i = 0; i < COUNT(options); ++i) {
    const size_t method = i < 2 ? 2 : 3;
    const odx_model* model = reloaded(must_fit(table, with_method(method, options[i])));
    const odx_model* usual = must_fit(table, with_method(method, ""));
    const odx_table* row = related_table(1);
    assert_true(real_at(must(odx_score, model, row, NULL), "score", 0) !=
                real_at(must(odx_score, usual, row, NULL), "score", 0));
  }
}

static void options_out_of_bounds_are_refused(void** state) {
  (void)state;
  const struct {
    size_t method;
    const char* options;
    odx_status status;
    const char* words;
  } cases[] = {
      {1, "\"trees\": 10", ODX_ERROR_OPTION, "with method \"ecod\""},
      {2, "\"trees\": 0", ODX_ERROR_OPTION, "1 or more"},
      {2, "\"trees\": 10001", ODX_ERROR_LIMIT, "limit of 10000"},
      {2, "\"sample_size\": 1", ODX_ERROR_OPTION, "2 or more"},
      {2, "\"trees\": 1000, \"sample_size\": 20000", ODX_ERROR_LIMIT, "trees times sample_size"},
      {3, "\"hidden\": []", ODX_ERROR_OPTION, "each hidden layer"},
      {3, "\"hidden\": [8, 0, 8]", ODX_ERROR_OPTION, "each hidden layer"},
      {3, "\"hidden\": 1025", ODX_ERROR_LIMIT, "1024 units"},
      {3, "\"hidden\": [2, 2, 2, 2, 2, 2, 2, 2, 2, 2]", ODX_ERROR_LIMIT, "9 layers"},
      {3, "\"epochs\": 10001", ODX_ERROR_LIMIT, "limit of 10000"},
      {3, "\"learning_rate\": 1", ODX_ERROR_OPTION, "below 1"},
  };
  const odx_table* table = related_table(30);
  for (size_t i = 0; i < COUNT(cases); ++i) {
    assert_refused(try_fit(table, with_method(cases[i].method, format(", %s", cases[i].options))),
                   cases[i].status, cases[i].words);
  }
  assert_refused(
      try_fit(table_of_reals(10, 5000, normal_cells(50000)), with_method(3, ", \"hidden\": 1024")),
      ODX_ERROR_LIMIT, "weights");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(tails_match_a_hand_calculation),
      TEST(a_symmetric_column_counts_both_tails_in_any_unit),
      TEST(paths_match_a_hand_calculation),
      TEST(rows_that_no_cut_can_part_add_their_mean_path),
      TEST(the_autoencoder_finds_a_broken_relation_and_says_what_would_fit),
      TEST(a_value_far_outside_the_training_range_is_flagged_among_many_columns),
      TEST(wild_training_values_hide_no_later_one),
      TEST(a_method_that_takes_columns_alone_gives_the_median_as_such),
      TEST(an_unseen_category_scores_above_a_usual_one),
      TEST(a_column_with_no_weight_has_no_say),
      TEST(the_alarm_rate_is_near_alpha_with_and_without_gaps),
      TEST(the_alarm_rate_holds_for_new_patients_after_few_with_many_visits),
      TEST(the_alarm_rate_holds_after_a_table_larger_than_the_sample),
      TEST(the_rows_of_one_patient_or_of_a_tiny_table_are_not_all_flagged),
      TEST(each_option_changes_the_scores),
      TEST(options_out_of_bounds_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
