/* What must not change a case base's answers. The table has gaps, copies, repeat visits and wrong
 * labels, since those are where an order could creep in. */
#include <string.h>

#include "support/clinic.h"

enum { CASES = 240, QUERIES = 60, ALL = CASES + QUERIES };

static Visit* messy_visits(void) {
  Visit* visits = draw_visits(ALL);
  for (size_t i = 1; i < ALL; ++i) {
    const double own = visits[i].patient;
    if (i % 7 == 0) visits[i] = visits[i - 1];
    visits[i].patient = i % 5 == 0 ? visits[i - 1].patient : own;
    visits[i].t4 = uniform() < 0.1 ? NAN : round(visits[i].t4);
    if (uniform() < 0.1) visits[i].ward = NULL;
    if (uniform() < 0.2) visits[i].diagnosis = draw_visits(1)->diagnosis;
  }
  return visits;
}

/* Other units, and labels that sort the other way. */
static Visit* restated(const Visit* visits) {
  Visit* other = copy_visits(visits, ALL);
  for (size_t i = 0; i < ALL; ++i) {
    other[i].t4 *= 12.87;
    other[i].tsh *= 1e-3;
    other[i].diagnosis =
        format("%s%s", strcmp(visits[i].diagnosis, "well") ? "z" : "a", visits[i].diagnosis);
    if (visits[i].ward && visits[i].ward[0] == 'w') other[i].ward = "east";
  }
  return other;
}

static odx_table* with_columns_reversed(const odx_table* table) {
  odx_table* reversed = new_table(odx_table_row_count(table));
  for (size_t j = odx_table_column_count(table); j-- > 0;) {
    const char* name = odx_table_name(table, j);
    const char** texts = scratch(CASES, sizeof *texts);
    for (size_t i = 0; i < CASES; ++i) texts[i] = odx_table_text(table, j, i);
    const double* reals = odx_table_reals(table, j);
    assert_ok(reals ? odx_table_add_reals(context, reversed, name, reals)
                    : odx_table_add_text(context, reversed, name, texts));
  }
  return reversed;
}

static void assert_same_rulings(const odx_table* plain, const odx_table* other, int is_reversed) {
  const size_t rows = odx_table_row_count(plain);
  for (size_t i = 0; i < rows; ++i) {
    const size_t j = is_reversed ? rows - 1 - i : i;
    assert_string_equal(text_at(plain, "status", i), text_at(other, "status", j));
    assert_string_equal(text_at(plain, "best", i), text_at(other, "best", j) + 1);
    assert_close(real_at(plain, "confidence", i), real_at(other, "confidence", j), 1e-6);
  }
}

static void orders_units_and_labels_change_nothing(void** state) {
  (void)state;
  const char* variants[] = {
      "\"distance\"", "\"distance\", \"metric\": \"euclidean\", \"scale\": \"standard\"",
      "\"distance\", \"k\": 4, \"weights\": {\"t4\": 2}", "\"bayes\"", "\"regression\""};
  for (size_t v = 0; v < COUNT(variants); ++v) {
    const Visit* visits = messy_visits();
    const Visit* other = restated(visits);
    Visit* reversed = copy_visits(other, CASES);
    for (size_t i = 0; i < CASES; ++i) reversed[i] = other[CASES - 1 - i];
    const char* options = format(
        "{\"id\": \"patient\", \"outcome\": \"diagnosis\", \"classifier\": %s}", variants[v]);
    const odx_model* first = must_fit(table_of_visits(visits, CASES), options);
    const odx_model* second =
        must_fit(with_columns_reversed(table_of_visits(reversed, CASES)), options);
    assert_same_rulings(classified(first, visits + CASES, QUERIES),
                        classified(second, other + CASES, QUERIES), 0);
    assert_same_rulings(must(odx_cbr_classify, first, NULL, NULL),
                        must(odx_cbr_classify, second, NULL, NULL), 1);
    assert_same_rulings(classified(pruned(first, "{\"size\": 0.5}"), visits + CASES, QUERIES),
                        classified(pruned(second, "{\"size\": 0.5}"), other + CASES, QUERIES), 0);
  }
}

static void threads_batches_and_storage_change_no_bit(void** state) {
  (void)state;
  const Visit* visits = messy_visits();
  const Visit* many = draw_visits(3000);
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* one = fit_visits(visits, CASES, classifiers[c], ", \"threads\": 1");
    const odx_model* stored =
        reloaded(fit_visits(visits, CASES, classifiers[c], ", \"threads\": 3"));
    const odx_table* rows = table_of_visits(many, 3000);
    const odx_table* whole = must(odx_cbr_classify, one, rows, "{\"threads\": 1, \"votes\": true}");
    assert_same_tables(whole,
                       must(odx_cbr_classify, stored, rows, "{\"threads\": 3, \"votes\": true}"));
    assert_same_tables(must(odx_cbr_competence, one, NULL, NULL),
                       must(odx_cbr_competence, stored, NULL, NULL));
    for (size_t i = 0; i < 20; ++i) {
      assert_close(real_at(classified(one, &many[i], 1), "confidence", 0),
                   real_at(whole, "confidence", i), 0);
    }
    /* A stored case that comes again with its id leaves itself out. */
    const odx_table* again = classified(one, visits, CASES);
    const odx_table* left_out = must(odx_cbr_classify, one, NULL, NULL);
    for (size_t i = 0; i < CASES; ++i) {
      assert_close(real_at(again, "confidence", i), real_at(left_out, "confidence", i), 0);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(orders_units_and_labels_change_nothing),
      TEST(threads_batches_and_storage_change_no_bit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
