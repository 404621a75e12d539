/* lof, db, gmm and auto: what each must find, and how often each may be wrong. */

#include "support/support.h"

enum { AGE, WEIGHT, HGB, HCT, CREATININE, LABS };
static const char* const lab_names[] = {"age", "weight", "hgb", "hct", "creatinine"};

static double* plausible_patients(size_t rows) {
  double* cells = scratch(rows * LABS, sizeof *cells);
  for (double* row = cells; row < cells + rows * LABS; row += LABS) {
    row[AGE] = floor(25 + 65 * uniform());
    row[WEIGHT] = round(760 * exp(0.17 * normal())) / 10;
    row[HGB] = round(140 + 14 * normal()) / 10;
    row[HCT] = round(30 * row[HGB] + 10 * normal()) / 10;
    row[CREATININE] = round(100 * exp(0.25 * normal())) / 100;
  }
  return cells;
}

static odx_table* lab_table(size_t rows, const double* cells) {
  odx_table* table = new_table(rows);
  double* column = scratch(rows, sizeof *column);
  for (size_t j = 0; j < LABS; ++j) {
    for (size_t row = 0; row < rows; ++row) column[row] = cells[row * LABS + j];
    assert_ok(odx_table_add_reals(context, table, lab_names[j], column));
  }
  return table;
}

static odx_table* own_scores(const odx_table* table, const char* options) {
  return must(odx_score, must_fit(table, options), NULL, NULL);
}

static void assert_named(const odx_table* scores, size_t row, const char* feature) {
  assert_int_equal(flag_at(scores, "outlier", row), 1);
  assert_string_equal(text_at(scores, "feature", row), feature);
}

static const char* const cell_methods[] = {NULL, "{\"method\": \"gmm\"}"};

/* Worked from the definitions of Breunig and others. */
static void lof_counts_ties_into_the_neighbourhood(void** state) {
  (void)state;
  const odx_table* scores =
      own_scores(table_of_reals(7, 1, (double[]){1, 2, 3, 4, 5, 6, 7}),
                 "{\"method\": \"lof\", \"k\": 3, \"scale\": \"none\", \"features\": \"x1\"}");
  const double factors[] = {1.067901, 1.067901, 1.013393, 0.873016, 1.013393, 1.067901, 1.067901};
  for (size_t row = 0; row < 7; ++row)
    assert_close(real_at(scores, "score", row), factors[row], 1e-6);
}

static void lof_stays_moderate_beside_duplicates(void** state) {
  (void)state;
  double cells[41];
  for (int i = 0; i < 40; ++i) cells[i] = i < 10 ? 0.1 : 0.1 + 0.1 * uniform();
  cells[40] = 5;
  const odx_table* scores =
      own_scores(table_of_reals(41, 1, cells),
                 "{\"method\": \"lof\", \"k\": 5, \"scale\": \"none\", \"features\": \"x1\"}");
  for (size_t row = 0; row < 40; ++row) assert_true(real_at(scores, "score", row) < 10);
  assert_true(real_at(scores, "score", 40) > 10 && isfinite(real_at(scores, "score", 40)));
}

/* By hand, in the first: a five has 198 copies, so its k-distance is 20 / 198 of the way to 500. */
static void lof_finds_far_rows_when_nearly_all_are_equal(void** state) {
  (void)state;
  const double tails[][3] = {{5, 5, 500}, {5, 5.1, 500}, {5.1, 501, 500}};
  for (size_t i = 0; i < COUNT(tails); ++i) {
    double cells[200];
    for (size_t row = 0; row < 200; ++row) cells[row] = row < 197 ? 5 : tails[i][row - 197];
    const odx_model* model = must_fit(table_of_reals(200, 1, cells), "{\"method\": \"lof\"}");
    const odx_table* scores = must(odx_score, reloaded(model), table_of_reals(200, 1, cells), NULL);
    assert_int_equal(flag_at(scores, "outlier", 199), 1);
    assert_int_equal(count_flags(scores, 0, 197), 0);
    assert_true(real_at(scores, "score", 199) > real_at(scores, "score", 197));
    if (i == 0) assert_close(real_at(scores, "score", 199), 198.0 / 20, 1e-9);
  }
}

static void a_new_row_has_its_exact_match_as_its_first_neighbour(void** state) {
  (void)state;
  const double* cells = plausible_patients(100);
  const char* methods[] = {"auto",  "gmm",  "knn",     "lof",        "db",
                           "copod", "ecod", "iforest", "autoencoder"};
  for (size_t i = 0; i < COUNT(methods); ++i) {
    const odx_model* model =
        must_fit(lab_table(100, cells), format("{\"method\": \"%s\"}", methods[i]));
    const odx_table* listed =
        must(odx_neighbours, model, lab_table(1, cells + (size_t)7 * LABS), NULL);
    assert_int_equal(integer_at(listed, "neighbour_row", 0), 7);
    assert_close(real_at(listed, "distance", 0), 0, 0);
  }
}

static void db_flags_a_row_with_at_most_k_others_within_the_radius(void** state) {
  (void)state;
  const odx_table* scores = own_scores(
      table_of_reals(6, 1, (double[]){0, 0.1, 0.2, 0.3, 5, 5.1}),
      "{\"method\": \"db\", \"k\": 1, \"radius\": 0.2, \"scale\": \"none\", \"features\": \"x1\"}");
  /* The second neighbour of each end of the run is exactly at the radius. */
  assert_int_equal(count_flags(scores, 0, 4), 0);
  assert_int_equal(count_flags(scores, 4, 6), 2);
  assert_close(real_at(scores, "score", 4), 4.7, 1e-12);
}

static void one_wrong_age_among_forty_is_flagged_by_every_method(void** state) {
  (void)state;
  const char* methods[] = {"auto", "gmm", "knn", "lof", "db"};
  for (size_t trial = 0; trial < 4 * COUNT(methods); ++trial) {
    double* cells = plausible_patients(40);
    cells[7 * LABS + AGE] = 455;
    const odx_table* scores = own_scores(
        lab_table(40, cells), format("{\"method\": \"%s\"}", methods[trial % COUNT(methods)]));
    assert_named(scores, 7, "age");
    assert_in_range(count_flags(scores, 0, 40), 1, 4);
  }
}

static void each_of_many_errors_is_flagged(void** state) {
  (void)state;
  for (size_t trial = 0; trial < 4 * COUNT(cell_methods); ++trial) {
    double* cells = plausible_patients(1000);
    const size_t kind = trial / COUNT(cell_methods);
    for (double* row = cells; row < cells + (size_t)50 * LABS; row += LABS) {
      if (kind == 0) row[WEIGHT] *= 1000;
      if (kind == 1) row[AGE] = 455;
      if (kind == 2) row[CREATININE] *= 88.4;
      if (kind == 3) row[HCT] /= 100;
    }
    const odx_table* scores =
        own_scores(lab_table(1000, cells), cell_methods[trial % COUNT(cell_methods)]);
    const size_t columns[] = {WEIGHT, AGE, CREATININE, HCT};
    for (size_t row = 0; row < 50; ++row) assert_named(scores, row, lab_names[columns[kind]]);
    assert_in_range(count_flags(scores, 50, 1000), 1, 25);
  }
}

static void wrong_values_of_very_different_sizes_do_not_hide_each_other(void** state) {
  (void)state;
  double* cells = plausible_patients(3000);
  const double ages[] = {455, 65511, 65512, 65526};
  for (size_t row = 0; row < COUNT(ages); ++row) cells[row * LABS + AGE] = ages[row];
  const odx_table* scores = own_scores(lab_table(3000, cells), NULL);
  for (size_t row = 0; row < COUNT(ages); ++row) assert_named(scores, row, "age");
  for (size_t row = COUNT(ages); row < 3000; ++row) {
    assert_true(real_at(scores, "score", row) < real_at(scores, "score", 1));
  }
}

static void a_broken_relation_between_ordinary_values_is_caught(void** state) {
  (void)state;
  for (size_t i = 0; i < COUNT(cell_methods); ++i) {
    const odx_model* model = must_fit(lab_table(500, plausible_patients(500)), cell_methods[i]);
    const odx_table* rows = lab_table(2, (double[]){60, 75, 15.5, 37, 1, 60, 75, 15.5, 46.5, 1});
    const odx_table* scores = must(odx_score, model, rows, NULL);
    assert_int_equal(flag_at(scores, "outlier", 0), 1);
    assert_int_equal(text_at(scores, "feature", 0)[0], 'h');
    assert_int_equal(flag_at(scores, "outlier", 1), 0);
  }
}

static void the_reason_gives_the_value_what_was_expected_and_the_usual_range(void** state) {
  (void)state;
  const odx_model* model = must_fit(lab_table(2000, plausible_patients(2000)), NULL);
  const odx_table* rows = lab_table(2, (double[]){60, 75, 150, 45, 1, 60, 7500, 15, 45, 100});
  const odx_table* scores = must(odx_score, model, rows, NULL);
  /* hct is 3 times hgb, and hgb is 14 give or take 1.96 times 1.4. */
  assert_contains(text_at(scores, "reason", 0), "hgb is 150; the other values suggest 1");
  assert_contains(text_at(scores, "reason", 0), ", and 95% of rows lie between 11");
  assert_contains(text_at(scores, "reason", 1), "weight is 7500");
  assert_contains(text_at(scores, "reason", 1), "creatinine is 100");
  const odx_table* lines = must(odx_explain, model, rows, NULL);
  assert_close(real_at(lines, "expected", line_of(lines, 0, "hgb")), 15, 0.2);
  /* The wrong hgb must not be what hct is held against. */
  assert_close(real_at(lines, "expected", line_of(lines, 0, "hct")), 42, 3);
}

static void a_row_that_is_a_little_odd_everywhere_names_no_single_column(void** state) {
  (void)state;
  const odx_model* model = must_fit(table_of_reals(1000, 12, normal_cells(12000)), NULL);
  double cells[12];
  for (int j = 0; j < 12; ++j) cells[j] = j % 2 == 0 ? 2.2 : -2.2;
  const odx_table* scores = must(odx_score, model, table_of_reals(1, 12, cells), NULL);
  assert_contains(text_at(scores, "reason", 0), "no single column");
}

static void a_category_or_flag_that_another_rules_out_is_caught(void** state) {
  (void)state;
  enum { ROWS = 3000 };
  for (int as_number = 0; as_number < 2; ++as_number) {
    odx_table* table = lab_table(ROWS, plausible_patients(ROWS));
    const char** sex = scratch(ROWS, sizeof *sex);
    const char** pregnant = scratch(ROWS, sizeof *pregnant);
    const char** clinic = scratch(ROWS, sizeof *clinic);
    const char* answers[][2] = {{"no", "yes"}, {"0", "1"}};
    /* The clinic tells most about pregnancy, but only the sex rules it out. */
    for (size_t row = 0; row < ROWS; ++row) {
      sex[row] = row % 2 == 0 ? "male" : "female";
      pregnant[row] = answers[as_number][row == 0 || row % 30 == 1];
      clinic[row] = row % 30 < 3 ? "antenatal" : "general";
    }
    assert_ok(odx_table_add_text(context, table, "sex", sex));
    assert_ok(odx_table_add_text(context, table, "pregnant", pregnant));
    assert_ok(odx_table_add_text(context, table, "clinic", clinic));
    const odx_table* scores = own_scores(table, NULL);
    assert_int_equal(flag_at(scores, "outlier", 0), 1);
    assert_contains(text_at(scores, "reason", 0),
                    as_number ? "pregnant is 1; the other values suggest 0"
                              : "pregnant is yes; the other values suggest no");
  }
}

static void the_alarm_rate_is_near_alpha_with_and_without_gaps(void** state) {
  (void)state;
  enum { ROWS = 4000 };
  for (size_t i = 0; i < COUNT(cell_methods); ++i) {
    double* cells = plausible_patients((size_t)3 * ROWS);
    for (size_t row = 1; row < (size_t)3 * ROWS; row += 2) cells[row * LABS + row / 2 % LABS] = NAN;
    const odx_model* model = must_fit(lab_table(ROWS, cells), cell_methods[i]);
    const odx_table* scores =
        must(odx_score, model, lab_table((size_t)2 * ROWS, cells + (size_t)ROWS * LABS), NULL);
    size_t flags[2] = {0, 0};
    for (size_t row = 0; row < (size_t)2 * ROWS; ++row)
      flags[row % 2] += count_flags(scores, row, row + 1);
    assert_in_range(flags[0], ROWS / 200, ROWS / 50);
    assert_in_range(flags[1], ROWS / 200, ROWS / 50);
  }
}

static void a_row_without_labs_is_not_called_normal(void** state) {
  (void)state;
  const char* methods[] = {"auto",  "gmm",  "knn",     "lof",        "db",
                           "copod", "ecod", "iforest", "autoencoder"};
  const double cells[] = {NAN, NAN, NAN, NAN, NAN, 60, NAN, NAN, NAN, NAN, 455, NAN, NAN, NAN, NAN};
  const odx_table* table = lab_table(300, plausible_patients(300));
  for (size_t i = 0; i < COUNT(methods); ++i) {
    const odx_model* model = must_fit(table, format("{\"method\": \"%s\"}", methods[i]));
    const odx_table* scores = must(odx_score, model, lab_table(3, cells), NULL);
    for (size_t row = 0; row < 2; ++row) {
      assert_string_equal(text_at(scores, "status", row), "insufficient_data");
      assert_int_equal(flag_at(scores, "outlier", row), ODX_MISSING_CODE);
    }
    assert_named(scores, 2, "age");
  }
}

static void what_goes_with_missing_labs_is_no_outlier(void** state) {
  (void)state;
  double* cells = normal_cells(1400);
  /* The first column says whether the next five were measured. */
  for (size_t i = 0; i < 1400; ++i) {
    const int measured = i / 7 % 3 > 0;
    cells[i] = i % 7 == 0 ? measured : i % 7 == 6 || measured ? cells[i] : NAN;
  }
  for (size_t i = 0; i < COUNT(cell_methods); ++i) {
    assert_in_range(count_flags(own_scores(table_of_reals(200, 7, cells), cell_methods[i]), 0, 200),
                    0, 6);
  }
}

static void many_flags_stored_as_numbers_do_not_stand_in_for_the_labs(void** state) {
  (void)state;
  double* cells = normal_cells(2400);
  for (size_t i = 0; i < 2400; ++i) cells[i] = i % 12 < 9 ? cells[i] > 0 : i < 12 ? NAN : cells[i];
  const odx_table* scores = own_scores(table_of_reals(200, 12, cells), NULL);
  assert_string_equal(text_at(scores, "status", 0), "insufficient_data");
}

static void by_judges_a_row_among_its_own_group(void** state) {
  (void)state;
  enum { ROWS = 403 };
  double* cells = plausible_patients(ROWS);
  const char** group = scratch(ROWS, sizeof *group);
  for (size_t row = 0; row < ROWS; ++row) {
    group[row] = row < 200 ? "healthy" : row < 400 ? "dialysis" : row < 402 ? "rare" : NULL;
    if (row == 0 || row >= 200) cells[row * LABS + CREATININE] *= 8;
  }
  odx_table* table = lab_table(ROWS, cells);
  assert_ok(odx_table_add_text(context, table, "ward", group));
  assert_int_equal(flag_at(own_scores(lab_table(ROWS, cells), NULL), "outlier", 0), 0);
  const odx_model* model = must_fit(table, "{\"by\": \"ward\"}");
  assert_true(has_note("1 group of \"ward\" with 2 rows"));
  const odx_table* scores = must(odx_score, model, NULL, NULL);
  assert_named(scores, 0, "creatinine");
  assert_contains(text_at(scores, "reason", 0), "95% of rows in its group lie between 0.");
  for (size_t row = 400; row < ROWS; ++row) {
    assert_string_equal(text_at(scores, "status", row), "insufficient_data");
  }
}

static void the_default_copes_with_one_column_and_with_1500(void** state) {
  (void)state;
  const size_t widths[] = {1, 1500};
  for (size_t i = 0; i < COUNT(widths); ++i) {
    double* cells = normal_cells(60 * widths[i]);
    cells[0] = 40;
    const odx_table* scores = own_scores(table_of_reals(60, widths[i], cells), NULL);
    assert_named(scores, 0, "x1");
    assert_in_range(count_flags(scores, 1, 60), 0, 3);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(lof_counts_ties_into_the_neighbourhood),
      TEST(lof_stays_moderate_beside_duplicates),
      TEST(lof_finds_far_rows_when_nearly_all_are_equal),
      TEST(a_new_row_has_its_exact_match_as_its_first_neighbour),
      TEST(db_flags_a_row_with_at_most_k_others_within_the_radius),
      TEST(one_wrong_age_among_forty_is_flagged_by_every_method),
      TEST(each_of_many_errors_is_flagged),
      TEST(wrong_values_of_very_different_sizes_do_not_hide_each_other),
      TEST(a_broken_relation_between_ordinary_values_is_caught),
      TEST(the_reason_gives_the_value_what_was_expected_and_the_usual_range),
      TEST(a_row_that_is_a_little_odd_everywhere_names_no_single_column),
      TEST(a_category_or_flag_that_another_rules_out_is_caught),
      TEST(the_alarm_rate_is_near_alpha_with_and_without_gaps),
      TEST(a_row_without_labs_is_not_called_normal),
      TEST(what_goes_with_missing_labs_is_no_outlier),
      TEST(many_flags_stored_as_numbers_do_not_stand_in_for_the_labs),
      TEST(by_judges_a_row_among_its_own_group),
      TEST(the_default_copes_with_one_column_and_with_1500),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
