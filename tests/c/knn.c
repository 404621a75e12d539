/* The kNN detector and its explanations. Right answers are worked by hand unless a test says
 * otherwise. */

#include "support/support.h"

static odx_model* fit_plain(size_t rows, size_t columns, const double* cells, const char* more) {
  char* features = format("\"x1\"");
  for (size_t j = 1; j < columns; ++j) features = format("%s, \"x%zu\"", features, j + 1);
  return must_fit(
      table_of_reals(rows, columns, cells),
      format("{\"method\": \"knn\", \"scale\": \"none\", \"features\": [%s], %s}", features, more));
}

static double figure(const odx_table* lines, const char* name, int64_t row, const char* feature) {
  return real_at(lines, name, line_of(lines, row, feature));
}

static const double corner[] = {0, 0, 1, 0, 2, 0, 3, 0, 3, 10};

static void a_row_is_not_its_own_neighbour(void** state) {
  (void)state;
  const odx_model* model = fit_plain(5, 2, corner, "\"k\": 1");
  assert_close(real_at(must(odx_score, model, NULL, NULL), "score", 4), 10, 0);
  const odx_table* lines = must(odx_explain, model, NULL, "{\"rows\": 4}");
  assert_close(figure(lines, "deviation", 4, "x1"), 0, 0);
  assert_close(figure(lines, "deviation", 4, "x2"), 10, 0);
  assert_string_equal(text_at(lines, "feature", 0), "x2");
}

static void contributions_split_the_mean_distance(void** state) {
  (void)state;
  const odx_model* model = fit_plain(5, 2, corner, "\"k\": 2");
  assert_close(real_at(must(odx_score, model, NULL, NULL), "score", 4), 10.024938, 1e-6);
  const odx_table* lines = must(odx_explain, model, NULL, NULL);
  assert_close(figure(lines, "deviation", 4, "x1"), 0.5, 1e-12);
  assert_close(figure(lines, "deviation", 4, "x2"), 10, 1e-12);
  assert_close(figure(lines, "contribution", 4, "x1"), 0.049752, 1e-6);
  assert_close(figure(lines, "contribution", 4, "x2"), 9.975186, 1e-6);
  assert_close(figure(lines, "expected", 4, "x1"), 2.5, 1e-12);
}

static void each_aggregate_and_metric_gives_its_own_score(void** state) {
  (void)state;
  /* By Manhattan distance, the last row's neighbours lie at 10, 11, 12 and 13. */
  const struct {
    const char* options;
    double score;
  } cases[] = {
      {"\"k\": 3, \"aggregate\": \"largest\", \"metric\": \"manhattan\"", 12},
      {"\"k\": 4, \"aggregate\": \"median\", \"metric\": \"manhattan\"", 11.5},
      {"\"k\": 3, \"aggregate\": \"median\"", sqrt(101)},
      {"\"k\": 2, \"metric\": \"manhattan\", \"weights\": {\"x1\": 4, \"x2\": 0.5}", 7},
  };
  for (size_t i = 0; i < COUNT(cases); ++i) {
    const odx_table* scores =
        must(odx_score, fit_plain(5, 2, corner, cases[i].options), NULL, NULL);
    assert_close(real_at(scores, "score", 4), cases[i].score, 1e-12);
  }
}

static void each_scale_divides_by_its_own_unit(void** state) {
  (void)state;
  /* Deviations from the median are 2, 1, 0, 1 and 18. Their typical size is 1.5, so the robust
   * scale clips the last at 5.25. The last value is 17 from its neighbour. */
  const odx_table* table = table_of_reals(5, 1, (double[]){0, 1, 2, 3, 20});
  const char* scales[] = {"robust", "standard", "minmax", "none"};
  const double units[] = {sqrt((6 + 5.25 * 5.25) / 5), sqrt(69.7), 20, 1};
  for (size_t i = 0; i < COUNT(scales); ++i) {
    const odx_model* model = must_fit(
        table, format("{\"method\": \"knn\", \"k\": 1, \"features\": \"x1\", \"scale\": \"%s\"}",
                      scales[i]));
    assert_close(real_at(must(odx_score, model, NULL, NULL), "score", 4), 17 / units[i], 1e-12);
  }
}

static void tied_neighbours_share_the_last_place(void** state) {
  (void)state;
  const double orders[][6] = {{0, 0, 1, 0, 0, 1}, {0, 0, 0, 1, 1, 0}};
  for (size_t i = 0; i < COUNT(orders); ++i) {
    const odx_model* model = fit_plain(3, 2, orders[i], "\"k\": 1");
    assert_close(real_at(must(odx_score, model, NULL, NULL), "score", 0), 1, 0);
    const odx_table* lines = must(odx_explain, model, NULL, "{\"rows\": 0}");
    for (size_t line = 0; line < 2; ++line) {
      assert_close(real_at(lines, "deviation", line), 0.5, 0);
      assert_close(real_at(lines, "contribution", line), 0.5, 0);
    }
    assert_int_equal(integer_at(must(odx_neighbours, model, NULL, NULL), "neighbour_row", 0), 1);
  }
}

static void a_small_far_cluster_ranks_first_and_names_its_column(void** state) {
  (void)state;
  double* cells = normal_cells(615);
  for (size_t i = 600; i < 615; ++i) cells[i] = cells[i] / 100 + (i % 3 == 0 ? 20 : 0);
  const odx_model* model = fit_plain(205, 3, cells, "\"k\": 5, \"aggregate\": \"largest\"");
  const odx_table* scores = must(odx_score, model, NULL, NULL);
  const odx_table* lines = must(odx_explain, model, NULL, NULL);
  for (int64_t far = 200; far < 205; ++far) {
    const double score = real_at(scores, "score", far);
    for (size_t row = 0; row < 200; ++row) assert_true(real_at(scores, "score", row) < score);
    assert_true(figure(lines, "contribution", far, "x1") > 0.9 * score);
  }
}

static void a_large_offset_changes_no_score(void** state) {
  (void)state;
  double* cells = normal_cells(3200);
  const odx_table* plain = must(odx_score, fit_plain(200, 16, cells, "\"k\": 5"), NULL, NULL);
  for (size_t row = 0; row < 200; ++row) cells[row * 16 + 3] += 1.7e9;
  const odx_table* offset = must(odx_score, fit_plain(200, 16, cells, "\"k\": 5"), NULL, NULL);
  for (size_t row = 0; row < 200; ++row) {
    assert_close(real_at(offset, "score", row), real_at(plain, "score", row), 1e-6);
  }
}

static void identical_rows_score_zero_and_list_each_other(void** state) {
  (void)state;
  const odx_model* model = fit_plain(4, 2, (double[]){1, 2, 1, 2, 1, 2, 4, 6}, "\"k\": 1");
  const odx_table* scores = must(odx_score, model, NULL, NULL);
  const odx_table* listed = must(odx_neighbours, model, NULL, NULL);
  const int64_t nearest[] = {1, 0, 0, 0};
  for (size_t row = 0; row < 4; ++row) {
    assert_close(real_at(scores, "score", row), row < 3 ? 0 : 5, 0);
    assert_int_equal(integer_at(listed, "neighbour_row", row), nearest[row]);
  }
}

static void contamination_flags_all_rows_tied_at_the_threshold(void** state) {
  (void)state;
  double cells[40] = {0};
  for (int i = 0; i < 10; ++i) cells[30 + i] = 100 * (i + 1);
  /* At 0.5 the threshold falls among the zeros, which have the lowest score. */
  const char* shares[] = {"0.1", "0.5"};
  for (size_t i = 0; i < COUNT(shares); ++i) {
    const odx_model* model =
        fit_plain(40, 1, cells, format("\"k\": 1, \"contamination\": %s", shares[i]));
    const odx_table* scores = must(odx_score, model, NULL, NULL);
    assert_int_equal(count_flags(scores, 0, 30), 0);
    assert_int_equal(count_flags(scores, 30, 40), 10);
  }
}

/* Comparing each row with its 100,000 copies would take the test past its time limit. */
static void copies_of_a_row_are_searched_once(void** state) {
  (void)state;
  const size_t rows = 200000;
  double* cells = scratch(2 * rows, sizeof *cells);
  for (size_t i = 0; i < 2 * rows; ++i) cells[i] = i < rows ? 1 : 2;
  const odx_table* scores = must(odx_score, fit_plain(rows, 2, cells, "\"k\": 5"), NULL, NULL);
  assert_close(real_at(scores, "score", 0) + real_at(scores, "score", rows - 1), 0, 0);
  assert_int_equal(count_flags(scores, 0, rows), 0);
}

static void the_bands_tell_which_direction_is_odd(void** state) {
  (void)state;
  const odx_model* model = fit_plain(500, 2, normal_cells(1000), "\"k\": 5");
  const odx_table* pictures = table_of_reals(4, 2, (double[]){0, 0, 9, 0, 0, 9, 9, 9});
  const odx_table* scores = must(odx_score, model, pictures, NULL);
  const odx_table* lines = must(odx_explain, model, pictures, NULL);
  for (int64_t row = 0; row < 4; ++row) {
    assert_int_equal(flag_at(scores, "outlier", row), row > 0);
    for (int axis = 0; axis < 2; ++axis) {
      const char* feature = axis == 0 ? "x1" : "x2";
      const double share =
          figure(lines, "contribution", row, feature) / real_at(scores, "score", row);
      const char* band = text_at(lines, "band", line_of(lines, row, feature));
      if ((row >> axis) & 1) {
        assert_string_equal(band, "extreme");
        assert_true(share > (row == 3 ? 0.35 : 0.95));
      }
      if (row == 0) assert_string_equal(band, "normal");
    }
  }
}

static void cutoffs_are_quantiles_of_the_training_deviations(void** state) {
  (void)state;
  /* The deviations are 1, 1, 2, 4 and 8; those of the second column are all 0. */
  const odx_model* model = fit_plain(5, 2, (double[]){0, 7, 1, 7, 3, 7, 7, 7, 15, 7}, "\"k\": 1");
  const odx_table* usual = must(odx_explain, model, NULL, NULL);
  assert_close(figure(usual, "cutoff_warning", 0, "x1"), 6.4, 1e-12);
  assert_close(figure(usual, "cutoff_extreme", 0, "x1"), 7.84, 1e-12);
  assert_string_equal(text_at(usual, "band", line_of(usual, 4, "x2")), "normal");
  const odx_table* lines =
      must(odx_explain, model, NULL, "{\"cutoffs\": [0.5, 0.75], \"columns\": \"x1\"}");
  const char* bands[] = {"normal", "normal", "normal", "warning", "extreme"};
  assert_int_equal(odx_table_row_count(lines), 5);
  for (size_t row = 0; row < 5; ++row) assert_string_equal(text_at(lines, "band", row), bands[row]);
}

static void a_missing_cell_gets_no_part_and_the_rest_is_scaled_up(void** state) {
  (void)state;
  const double cells[] = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3};
  const odx_model* model = must_fit(table_of_reals(4, 3, cells),
                                    "{\"method\": \"knn\", \"k\": 1, \"scale\": \"minmax\", "
                                    "\"features\": [\"x1\", \"x2\", \"x3\"]}");
  const odx_table* row = table_of_reals(1, 3, (double[]){6, NAN, 6});
  assert_close(real_at(must(odx_score, model, row, NULL), "score", 0), sqrt(3), 1e-12);
  const odx_table* lines = must(odx_explain, model, row, NULL);
  assert_close(figure(lines, "contribution", 0, "x2"), 0, 0);
  assert_true(isnan(figure(lines, "value", 0, "x2")) && isnan(figure(lines, "deviation", 0, "x2")));
}

static void a_row_with_gaps_is_no_magnet(void** state) {
  (void)state;
  /* Were the gap simply skipped, the last row would be at distance 0 from the first. */
  const double cells[] = {0, 9, 1, 9, 5, 0, 6, 1, 7, 2, 0, NAN};
  const odx_table* listed = must(odx_neighbours, fit_plain(6, 2, cells, "\"k\": 1"), NULL, NULL);
  assert_int_equal(integer_at(listed, "neighbour_row", 0), 1);
}

static void rows_of_one_id_leave_each_other_out(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(table_of_text("who,x\nA,1\nA,1.5\nB,4\n,9\n,9.25", ','),
               "{\"method\": \"knn\", \"k\": 1, \"scale\": \"none\", \"id\": \"who\"}");
  const odx_table* scores = must(odx_score, model, NULL, NULL);
  const double nearest[] = {3, 2.5, 2.5, 0.25, 0.25};
  for (size_t row = 0; row < 5; ++row) assert_close(real_at(scores, "score", row), nearest[row], 0);
  const odx_table* later =
      must(odx_score, model, table_of_text("who,x\nA,1.25\nC,1\n,1", ','), NULL);
  assert_close(real_at(later, "score", 0), 2.75, 0);
  assert_close(real_at(later, "score", 1), 0, 0);   /* another patient with the same value */
  assert_close(real_at(later, "score", 2), 0.5, 0); /* perhaps the first row again */
  assert_int_equal(odx_table_row_count(must(odx_score, model, NULL, "{\"id\": \"A\"}")), 2);
}

static void a_wild_neighbour_does_not_sway_the_expected_value(void** state) {
  (void)state;
  const double cells[] = {3.6, 3.8, 4, 4.2, 4.4, 4.6, 4.8, 5, 39, 47};
  const odx_table* lines = must(odx_explain, fit_plain(10, 1, cells, "\"k\": 5"), NULL, NULL);
  assert_close(figure(lines, "expected", 9, "x1"), 4.7, 1e-12);
}

static void too_few_rows_are_refused_and_a_default_k_shrinks(void** state) {
  (void)state;
  const double* cells = normal_cells(24);
  const char* methods[] = {"auto", "knn", "lof", "db"};
  for (size_t i = 0; i < COUNT(methods); ++i) {
    const char* options = format("{\"method\": \"%s\"}", methods[i]);
    assert_refused(try_fit(table_of_reals(12, 2, cells),
                           format("{\"method\": \"%s\", \"k\": 20}", methods[i])),
                   ODX_ERROR_OPTION, "k = 20 needs at least 2");
    assert_refused(try_fit(table_of_reals(0, 2, cells), options), ODX_ERROR_DATA, "rows");
    assert_refused(try_fit(table_of_reals(1, 2, cells), options), ODX_ERROR_DATA, "at least 2");
    const odx_model* model = must_fit(table_of_reals(3, 2, cells), options);
    assert_true(isfinite(real_at(must(odx_score, model, NULL, NULL), "score", 2)));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_row_is_not_its_own_neighbour),
      TEST(contributions_split_the_mean_distance),
      TEST(each_aggregate_and_metric_gives_its_own_score),
      TEST(each_scale_divides_by_its_own_unit),
      TEST(tied_neighbours_share_the_last_place),
      TEST(a_small_far_cluster_ranks_first_and_names_its_column),
      TEST(a_large_offset_changes_no_score),
      TEST(identical_rows_score_zero_and_list_each_other),
      TEST(contamination_flags_all_rows_tied_at_the_threshold),
      TEST(copies_of_a_row_are_searched_once),
      TEST(the_bands_tell_which_direction_is_odd),
      TEST(cutoffs_are_quantiles_of_the_training_deviations),
      TEST(a_missing_cell_gets_no_part_and_the_rest_is_scaled_up),
      TEST(a_row_with_gaps_is_no_magnet),
      TEST(rows_of_one_id_leave_each_other_out),
      TEST(a_wild_neighbour_does_not_sway_the_expected_value),
      TEST(too_few_rows_are_refused_and_a_default_k_shrinks),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
