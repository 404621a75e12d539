/* What must hold for every detector, on seeded tables with ids, categories, ties, duplicates, gaps
 * and wild values. */
#include <string.h>

#include "support/support.h"

enum { WIDTH = 6, CATEGORY = 4, PATIENT = 5 };

typedef struct trial {
  const char* options;
  size_t rows;
  const double* cells;
  odx_table* table;
  odx_model* model;
  odx_table* scores;
} trial;

static double* messy_cells(size_t rows) {
  double* cells = scratch(rows * WIDTH, sizeof *cells);
  for (size_t i = 0; i < rows; ++i) {
    double* row = cells + i * WIDTH;
    row[0] = normal();
    row[1] = exp(row[0] + normal() / 2);
    row[2] = round(3 * normal());
    row[3] = uniform() < 0.01 ? 1e7 * uniform() : 50 + 5 * normal();
    row[CATEGORY] = floor(3 * uniform() * uniform());
    for (size_t j = 0; j < PATIENT; ++j) row[j] = uniform() < 0.04 ? NAN : row[j];
    if (i > 0 && uniform() < 0.1) memcpy(row, row - WIDTH, sizeof *row * WIDTH);
    row[PATIENT] = floor(uniform() * (double)rows);
  }
  return cells;
}

/* Rows `first` on, `step` apart, with the columns rotated by `turn` and two of them in other units.
 */
static odx_table* arranged(const trial* t, size_t count, size_t first, size_t step, size_t turn,
                           double unit) {
  const char* names[] = {"a", "b", "c", "d", "kind", "patient"};
  odx_table* table = new_table(count);
  double* column = scratch(count, sizeof *column);
  for (size_t place = 0; place < WIDTH; ++place) {
    const size_t j = (place + turn) % WIDTH;
    for (size_t i = 0; i < count; ++i) {
      column[i] =
          t->cells[(first + i * step) % t->rows * WIDTH + j] * (j == 1 || j == 2 ? unit : 1);
    }
    assert_ok(odx_table_add_reals(context, table, names[j], column));
  }
  return table;
}

static const char* fit_options(const trial* t, int threads) {
  return format("{%s, \"types\": {\"kind\": \"categorical\"}, \"threads\": %d}", t->options,
                threads);
}

static void for_each_trial(void (*check)(const trial*)) {
  const char* methods[] = {"auto\"",
                           "gmm\"",
                           "knn\"",
                           "lof\"",
                           "db\"",
                           "knn\", \"metric\": \"manhattan\", \"aggregate\": \"median\", \"k\": 4",
                           "copod\"",
                           "ecod\"",
                           "iforest\", \"trees\": 20",
                           "autoencoder\", \"epochs\": 2"};
  /* Both are prime. The larger is more than the default samples for its core. */
  const size_t sizes[] = {61, 1601};
  for (size_t i = 0; i < COUNT(methods) * COUNT(sizes); ++i) {
    const int with_id = (int)(i / 2 + i) % 2 == 1;
    trial t = {format("\"method\": \"%s%s", methods[i / 2], with_id ? ", \"id\": \"patient\"" : ""),
               sizes[i % 2],
               messy_cells(sizes[i % 2]),
               NULL,
               NULL,
               NULL};
    t.table = arranged(&t, t.rows, 0, 1, 0, 1);
    t.model = must_fit(t.table, fit_options(&t, 1));
    t.scores = must(odx_score, t.model, NULL, NULL);
    check(&t);
  }
}

static void check_arrangement(const trial* t) {
  const odx_table* other = arranged(t, t->rows, 5, 17, 2, 88.4);
  const odx_table* scores = must(odx_score, must_fit(other, fit_options(t, 1)), NULL, NULL);
  for (size_t i = 0; i < t->rows; ++i) {
    const size_t row = (5 + i * 17) % t->rows;
    assert_int_equal(flag_at(scores, "outlier", i), flag_at(t->scores, "outlier", row));
    const double score = real_at(t->scores, "score", row);
    if (!isnan(score)) assert_close(real_at(scores, "score", i), score, 1e-6 * score + 1e-12);
  }
}

static void row_order_column_order_and_units_change_nothing(void** state) {
  (void)state;
  for_each_trial(check_arrangement);
}

static void check_threads_and_storage(const trial* t) {
  const odx_buffer* bytes = saved(t->model);
  const odx_model* loaded = reloaded(t->model);
  const odx_buffer* others[] = {saved(must_fit(t->table, fit_options(t, 3))), saved(loaded)};
  for (size_t i = 0; i < COUNT(others); ++i) {
    assert_int_equal(odx_buffer_size(others[i]), odx_buffer_size(bytes));
    assert_int_equal(
        memcmp(odx_buffer_data(others[i]), odx_buffer_data(bytes), odx_buffer_size(bytes)), 0);
  }
  assert_same_tables(must(odx_explain, loaded, t->table, "{\"threads\": 3}"),
                     must(odx_explain, t->model, NULL, "{\"threads\": 1}"));
}

static void threads_and_a_save_and_load_change_no_bit(void** state) {
  (void)state;
  for_each_trial(check_threads_and_storage);
}

/* Each of these patients leaves out other training rows. */
static void check_equal_rows_of_other_patients(const trial* t) {
  enum { COPIES = 400 };
  trial copies = *t;
  double* cells = scratch((size_t)COPIES * WIDTH, sizeof *cells);
  for (size_t i = 0; i < COPIES; ++i) {
    memcpy(cells + i * WIDTH, t->cells + i % 2 * WIDTH, sizeof *cells * WIDTH);
    cells[i * WIDTH + PATIENT] = t->cells[(COPIES - 1 - i) / 2 % t->rows * WIDTH + PATIENT];
  }
  copies.cells = cells;
  copies.rows = COPIES;
  /* Two rows of one patient would be each other's history. */
  const int has_history = strstr(t->options, "auto\"") || strstr(t->options, "gmm");
  copies.options = format("%s%s", t->options, has_history ? ", \"history\": \"none\"" : "");
  const odx_model* model = must_fit(t->table, fit_options(&copies, 1));
  const odx_table* together = must(odx_score, model, arranged(&copies, COPIES, 0, 1, 0, 1), NULL);
  for (size_t i = 0; i < COPIES; ++i) {
    const odx_table* alone = must(odx_score, model, arranged(&copies, 1, i, 1, 0, 1), NULL);
    const double score = real_at(alone, "score", 0);
    if (!isnan(score)) assert_close(real_at(together, "score", i), score, 0);
  }
}

static void equal_rows_of_different_patients_score_as_each_does_alone(void** state) {
  (void)state;
  for_each_trial(check_equal_rows_of_other_patients);
}

/* One group is large enough for all the threads, and the rest are fitted side by side. */
static void threads_change_no_bit_of_a_fit_by_groups(void** state) {
  (void)state;
  enum { ROWS = 16000, SMALL = 3000 };
  double* cells = messy_cells(ROWS);
  for (size_t i = 0; i < ROWS; ++i)
    cells[i * WIDTH + CATEGORY] = i < SMALL ? 1 + floor(sqrt((double)i)) : 0;
  trial t = {"\"by\": \"kind\", \"id\": \"patient\"", ROWS, cells, NULL, NULL, NULL};
  t.table = arranged(&t, ROWS, 0, 1, 0, 1);
  t.model = must_fit(t.table, fit_options(&t, 1));
  check_threads_and_storage(&t);
}

static void check_batches(const trial* t) {
  assert_same_tables(must(odx_score, t->model, t->table, NULL), t->scores);
  for (size_t row = 0; row < t->rows; row += t->rows / 8) {
    const odx_table* alone = must(odx_score, t->model, arranged(t, 1, row, 1, 3, 1), NULL);
    const double score = real_at(t->scores, "score", row);
    if (!isnan(score)) assert_close(real_at(alone, "score", 0), score, 0);
  }
  const odx_table* far = must(odx_score, t->model, arranged(t, 1, 2, 0, 0, 1000), NULL);
  const odx_table* copies = must(odx_score, t->model, arranged(t, 100, 2, 0, 0, 1000), NULL);
  assert_close(real_at(copies, "score", 99), real_at(far, "score", 0), 0);
}

static void a_row_scores_the_same_in_the_fit_alone_and_in_any_batch(void** state) {
  (void)state;
  for_each_trial(check_batches);
}

static void check_sums(const trial* t) {
  const odx_table* lines = must(odx_explain, t->model, NULL, NULL);
  for (size_t row = 0; row < t->rows; ++row) {
    if (strcmp(text_at(t->scores, "status", row), "ok") != 0) continue;
    double sum = 0;
    for (size_t line = row * PATIENT; line < (row + 1) * PATIENT; ++line) {
      const int is_missing =
          isnan(real_at(lines, "value", line)) && !*text_at(lines, "category", line);
      const double part = real_at(lines, "contribution", line);
      assert_true(is_missing ? part == 0
                             : part >= 0 && isfinite(real_at(lines, "deviation", line)));
      sum += part;
    }
    const double score = real_at(t->scores, "score", row);
    assert_close(sum, score, 1e-9 * score);
    const double p_value = real_at(t->scores, "p_value", row);
    assert_true(p_value >= 0 && p_value <= 1);
    assert_int_equal(flag_at(t->scores, "outlier", row), p_value <= 0.01);
  }
}

static void contributions_sum_to_the_score_and_flags_follow_the_p_value(void** state) {
  (void)state;
  for_each_trial(check_sums);
}

static void extreme_magnitudes_give_finite_results(void** state) {
  (void)state;
  const char* methods[] = {"auto",  "gmm",  "knn",     "lof",        "db",
                           "copod", "ecod", "iforest", "autoencoder"};
  const double extremes[] = {1e100, -1e100, 1e-300, 5e-324, 0, 1};
  for (size_t round = 0; round < 12 * COUNT(methods); ++round) {
    const size_t rows = 3 + round % 7 * round % 50;
    double* cells = normal_cells(rows * 3);
    const double share = uniform();
    for (size_t i = 0; i < rows * 3; ++i) {
      if (uniform() < share)
        cells[i] = extremes[(size_t)(uniform() * 6)] * (round % 2 ? 1 : uniform());
    }
    const odx_model* model =
        must_fit(table_of_reals(rows, 3, cells),
                 format("{\"method\": \"%s\", \"features\": [\"x1\", \"x2\", \"x3\"]}",
                        methods[round % COUNT(methods)]));
    const odx_table* batches[] = {NULL, table_of_reals(2, 3, extremes)};
    for (size_t i = 0; i < COUNT(batches); ++i) {
      const odx_table* lines = must(odx_explain, model, batches[i], NULL);
      for (size_t line = 0; line < odx_table_row_count(lines); ++line) {
        assert_true(isfinite(real_at(lines, "contribution", line) +
                             real_at(lines, "deviation", line) + real_at(lines, "expected", line)));
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(row_order_column_order_and_units_change_nothing),
      TEST(threads_and_a_save_and_load_change_no_bit),
      TEST(threads_change_no_bit_of_a_fit_by_groups),
      TEST(equal_rows_of_different_patients_score_as_each_does_alone),
      TEST(a_row_scores_the_same_in_the_fit_alone_and_in_any_batch),
      TEST(contributions_sum_to_the_score_and_flags_follow_the_p_value),
      TEST(extreme_magnitudes_give_finite_results),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
