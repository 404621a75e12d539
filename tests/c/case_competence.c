/* odx_cbr_competence and odx_cbr_prune. */
#include <string.h>

#include "support/clinic.h"

#define PLAIN \
  "\"outcome\": \"y\", \"scale\": \"none\", \"features\": [\"x\"], \"weights\": {\"x\": 1}"

static const char* const line_of_cases = "x,y\n0,a\n1,a\n2,a\n3,a\n4,a\n10,a\n20,a\n21,a";

/* By hand. */
static void cases_on_a_line_fall_into_the_four_categories(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(table_of_text(line_of_cases, ','),
               "{\"outcome\": \"y\", \"scale\": \"none\", \"features\": [\"x\"], \"radius\": 1}");
  const odx_table* result = must(odx_cbr_competence, model, NULL, NULL);
  const char* categories[] = {"auxiliary", "spanning", "spanning", "spanning",
                              "auxiliary", "pivotal",  "support",  "support"};
  const int coverage[] = {2, 3, 3, 3, 2, 1, 2, 2};
  for (size_t i = 0; i < COUNT(categories); ++i) {
    assert_string_equal(text_at(result, "category", i), categories[i]);
    assert_int_equal(integer_at(result, "coverage", i), coverage[i]);
    assert_int_equal(flag_at(result, "pivotal", i), i == 5);
  }
}

/* By hand, with k = 1. */
static void the_kinds_of_outlier_case_are_told_apart(void** state) {
  (void)state;
  const odx_model* model = must_fit(table_of_text("x,y\n0,a\n1,a\n1.5,a\n2.5,b\n7,\n9,b", ','),
                                    "{" PLAIN ", \"k\": 1, \"radius\": 1.6}");
  const odx_table* result =
      must(odx_cbr_competence, model, table_of_text("x\n8\n10\n0.1", ','), NULL);
  const int inconsistent[] = {0, 0, 0, 1, ODX_MISSING_CODE, 0};
  const int isolated[] = {0, 0, 0, 0, ODX_MISSING_CODE, 1};
  const int64_t uses[] = {1, 0, 0, 0, ODX_MISSING_INTEGER, 2};
  for (size_t i = 0; i < COUNT(uses); ++i) {
    assert_int_equal(flag_at(result, "inconsistent", i), inconsistent[i]);
    assert_int_equal(flag_at(result, "isolated", i), isolated[i]);
    assert_int_equal(integer_at(result, "uses", i), uses[i]);
  }
  assert_int_equal(integer_at(must(odx_cbr_competence, model, NULL, NULL), "uses", 1), 2);
}

enum { SIZE = 40 };
typedef struct Base {
  double cells[2 * SIZE];
  double outcomes[SIZE];
  double patients[SIZE];
  int solves[SIZE][SIZE];
} Base;

static double apart(const Base* base, size_t a, size_t b) {
  return fabs(base->cells[2 * a] - base->cells[2 * b]) +
         fabs(base->cells[2 * a + 1] - base->cells[2 * b + 1]);
}

static int solves(const Base* base, size_t c, size_t t, double radius) {
  if (c == t) return 1;
  if (base->outcomes[c] != base->outcomes[t] || base->patients[c] == base->patients[t]) return 0;
  for (size_t e = 0; e < SIZE; ++e) {
    const int is_rival =
        base->outcomes[e] != base->outcomes[t] && base->patients[e] != base->patients[t];
    if (is_rival && apart(base, e, t) <= apart(base, c, t)) return 0;
  }
  return apart(base, c, t) <= radius;
}

static const char* category_of(const Base* base, size_t c) {
  const char* category = "pivotal";
  for (size_t o = 0; o < SIZE; ++o) {
    if (o == c || !base->solves[o][c]) continue;
    int lacks = 0;
    int adds = 0;
    for (size_t t = 0; t < SIZE; ++t) {
      lacks += base->solves[c][t] && !base->solves[o][t];
      adds += base->solves[o][t] && !base->solves[c][t];
    }
    if (!lacks && adds) return "auxiliary";
    if (!lacks || strcmp(category, "pivotal") == 0) category = lacks ? "spanning" : "support";
  }
  return category;
}

/* Small whole numbers, so that copies and ties abound. In odd rounds patients come back. */
static Base* draw_base(int round, double radius) {
  Base* base = scratch(1, sizeof *base);
  const int side = 3 + round % 7;
  for (size_t i = 0; i < SIZE; ++i) {
    base->cells[2 * i] = floor(side * uniform());
    base->cells[2 * i + 1] = floor(side * uniform());
    base->outcomes[i] = uniform() < 0.1 ? 2 : 2 * base->cells[2 * i] < side;
    base->patients[i] = round % 2 ? floor(30 * uniform()) : (double)i;
  }
  for (size_t c = 0; c < SIZE; ++c) {
    for (size_t t = 0; t < SIZE; ++t) base->solves[c][t] = solves(base, c, t, radius);
  }
  return base;
}

static void competence_follows_a_direct_reading_of_the_definitions(void** state) {
  (void)state;
  for (int round = 0; round < 100; ++round) {
    const int radius = round % 5;
    const Base* base = draw_base(round, radius);
    odx_table* table = table_of_reals(SIZE, 2, base->cells);
    assert_ok(odx_table_add_reals(context, table, "y", base->outcomes));
    assert_ok(odx_table_add_reals(context, table, "patient", base->patients));
    const odx_model* model = must_fit(
        table,
        "{\"outcome\": \"y\", \"id\": \"patient\", \"scale\": \"none\", \"method\": \"knn\", "
        "\"metric\": \"manhattan\", \"features\": [\"x1\", \"x2\"], \"weights\": {\"x1\": 1}}");
    const odx_table* result =
        must(odx_cbr_competence, model, NULL, format("{\"radius\": %d}", radius));
    for (size_t c = 0; c < SIZE; ++c) {
      int coverage = 0;
      int reachability = 0;
      for (size_t t = 0; t < SIZE; ++t) {
        coverage += base->solves[c][t];
        reachability += base->solves[t][c];
      }
      assert_int_equal(integer_at(result, "coverage", c), coverage);
      assert_int_equal(integer_at(result, "reachability", c), reachability);
      assert_string_equal(text_at(result, "category", c), category_of(base, c));
    }
  }
}

/* Held as pairs, these would be past the limit. */
static void piles_of_copies_cost_no_pairs(void** state) {
  (void)state;
  const size_t rows = 30000;
  double* cells = scratch(3 * rows, sizeof *cells);
  for (size_t i = 0; i < rows; ++i) {
    cells[3 * i] = cells[3 * i + 1] = (double)(i % 2);
    cells[3 * i + 2] = floor((double)i / 3);
  }
  const odx_model* model =
      must_fit(table_of_reals(rows, 3, cells),
               "{\"outcome\": \"x2\", \"id\": \"x3\", \"features\": \"x1\", \"k\": 3, "
               "\"method\": \"knn\", \"weights\": {\"x1\": 1}}");
  const odx_table* result = must(odx_cbr_competence, model, NULL, NULL);
  assert_int_equal(count_text(result, "category", "support"), rows);
  assert_int_equal(integer_at(result, "coverage", 0), rows / 2);
}

/* By hand: 0 and 4 go, then one of 20 and 21, which are not both spare, and then 2. */
static void pruning_rechecks_as_it_goes(void** state) {
  (void)state;
  const odx_table* table = table_of_text(line_of_cases, ',');
  const odx_model* model = must_fit(table, "{" PLAIN ", \"k\": 1, \"radius\": 1}");
  const odx_table* nearest = must(odx_neighbours, pruned(model, "{\"size\": 4}"), table, NULL);
  const double distances[] = {1, 0, 1, 0, 1, 0};
  for (size_t i = 0; i < COUNT(distances); ++i)
    assert_close(real_at(nearest, "distance", i), distances[i], 0);
  assert_close(real_at(nearest, "distance", 6) + real_at(nearest, "distance", 7), 1, 0);
}

/* More cases than a measure is learned from, or than every pair is listed for. */
static void a_large_case_base_is_pruned_to_size(void** state) {
  (void)state;
  const odx_model* model = fit_visits(draw_visits(8000), 8000, "distance", ", \"method\": \"knn\"");
  const odx_model* tenth = pruned(model, "{\"size\": 0.1}");
  assert_true(has_note("Kept 800 of 8000 cases"));
  assert_true(accuracy_on(tenth, draw_visits(1000), 1000) > 0.97);
}

static void pruning_keeps_the_accuracy_and_every_class(void** state) {
  (void)state;
  Visit* visits = draw_visits(600);
  visits[0].diagnosis = "rare";
  const Visit* later = draw_visits(1000);
  const odx_model* model = fit_visits(visits, 600, "distance", "");
  const odx_model* half = pruned(model, "{\"size\": 0.5}");
  assert_int_equal(odx_table_row_count(must(odx_score, half, NULL, NULL)), 300);
  assert_true(accuracy_on(half, later, 1000) > accuracy_on(model, later, 1000) - 0.01);
  const odx_table* least = must(odx_cbr_competence, pruned(model, "{\"size\": 4}"), NULL, NULL);
  const char* outcomes[] = {"hyper", "hypo", "rare", "well"};
  for (size_t c = 0; c < COUNT(outcomes); ++c)
    assert_int_equal(count_text(least, "outcome", outcomes[c]), 1);

  odx_model* none = NULL;
  assert_refused(odx_cbr_prune(context, model, "{\"size\": 3}", &none), ODX_ERROR_OPTION,
                 "4 outcomes");
  assert_refused(odx_cbr_prune(context, model, "{\"size\": 2.5}", &none), ODX_ERROR_OPTION,
                 "a share below 1");
  assert_refused(odx_cbr_prune(context, model, NULL, &none), ODX_ERROR_OPTION, "size");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(cases_on_a_line_fall_into_the_four_categories),
      TEST(the_kinds_of_outlier_case_are_told_apart),
      TEST(competence_follows_a_direct_reading_of_the_definitions),
      TEST(piles_of_copies_cost_no_pairs),
      TEST(pruning_rechecks_as_it_goes),
      TEST(a_large_case_base_is_pruned_to_size),
      TEST(pruning_keeps_the_accuracy_and_every_class),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
