/* odx_cbr_classify: what each classifier proposes, and when it declines. */
#include <string.h>

#include "support/clinic.h"

#define PLAIN \
  "\"outcome\": \"y\", \"scale\": \"none\", \"features\": [\"x\"], \"weights\": {\"x\": 1}"

static odx_table* votes_on(const odx_model* model, const char* rows, const char* more) {
  return must(odx_cbr_classify, model, table_of_text(rows, ','),
              format("{\"votes\": true%s}", more));
}

static void an_even_vote_is_ambiguous_under_any_labels(void** state) {
  (void)state;
  const char* labels[][2] = {{"a", "b"}, {"z", "b"}};
  for (size_t i = 0; i < COUNT(labels); ++i) {
    const char* low = labels[i][0];
    const char* high = labels[i][1];
    const char* rows = format("x,y\n0,%s\n2,%s\n4,%s\n6,%s", low, low, high, high);
    const odx_model* model = must_fit(table_of_text(rows, ','), "{" PLAIN ", \"k\": 2}");
    const odx_table* classes = votes_on(model, "x\n2.9\n3.1", "");
    assert_int_equal(count_text(classes, "status", "ambiguous"), 2);
    assert_int_equal(count_text(classes, "class", ""), 2);
    assert_string_equal(text_at(classes, "best", 0), low); /* that of the nearest case */
    assert_string_equal(text_at(classes, "best", 1), high);
    assert_true(real_at(classes, "confidence", 0) <= 0.5);
  }
}

/* By hand: the case at 0 holds one of two places, and the three at distance 1 share the other. */
static void tied_cases_share_the_last_place(void** state) {
  (void)state;
  const odx_table* cases = table_of_text("x,y\n0,a\n1,b\n1,a\n-1,b\n9,b", ',');
  const odx_table* classes = votes_on(must_fit(cases, "{" PLAIN ", \"k\": 2}"), "x\n0", "");
  assert_close(real_at(classes, "share_a", 0), 0.5 + 0.5 / 3, 1e-12);
  assert_int_equal(integer_at(classes, "cases_b", 0), 2);
}

static void the_vote_is_that_of_the_listed_precedents(void** state) {
  (void)state;
  const odx_model* model = fit_visits(draw_visits(300), 300, "distance", "");
  const odx_table* rows = table_of_visits(draw_visits(50), 50);
  const odx_table* classes = must(odx_cbr_classify, model, rows, "{\"votes\": true}");
  for (size_t row = 0; row < 50; ++row) {
    const odx_table* listed = must(odx_neighbours, model, rows, format("{\"rows\": %zu}", row));
    assert_int_equal(count_text(listed, "outcome", "well"), integer_at(classes, "cases_well", row));
    assert_int_equal(odx_table_row_count(listed), integer_at(classes, "patients", row));
  }
}

static void the_deciding_columns_get_the_weight(void** state) {
  (void)state;
  const Visit* visits = draw_visits(400);
  const Visit* later = draw_visits(400);
  const double least_accuracy[] = {0.95, 0.95, 0.8};
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 400, classifiers[c], "");
    odx_table* columns = NULL;
    assert_ok(odx_columns(context, model, NULL, &columns));
    keep_table(columns);
    assert_string_equal(text_at(columns, "name", 3), "tsh");
    assert_true(real_at(columns, "weight", 3) + real_at(columns, "weight", 4) > 4.5); /* of 5 */
    assert_true(accuracy_on(model, later, 400) > least_accuracy[c]);
  }
}

/* The stored cases hold such errors too, and they must not make the value look usual. */
static void a_gross_cell_is_declined_however_small_its_weight(void** state) {
  (void)state;
  Visit* visits = draw_visits(600);
  visits[0].age = 455;
  visits[1].age = 65511;
  Visit* odd = draw_visits(3);
  odd[0].age = odd[1].age = 455;
  odd[1].tsh = odd[2].tsh = 9999;
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 600, classifiers[c], "");
    const odx_table* classes = classified(model, odd, 3);
    assert_int_equal(count_text(classes, "status", "no_precedent"), 3);
    assert_contains(text_at(classes, "note", 0), "\"age\"");
    const odx_table* why = must(odx_explain, model, table_of_visits(&odd[2], 1), NULL);
    assert_string_equal(text_at(why, "feature", 0), "tsh");
    assert_string_equal(text_at(must(odx_cbr_classify, model, NULL, NULL), "status", 0),
                        "no_precedent");
    assert_true(count_text(classified(model, draw_visits(500), 500), "status", "ok") >= 490);
  }
}

static void a_rare_disease_with_extreme_values_is_not_declined(void** state) {
  (void)state;
  Visit* visits = draw_visits(409);
  for (size_t i = 400; i < 409; ++i) {
    visits[i].t4 = 5000 + 400 * normal();
    visits[i].tsh = 1;
    visits[i].diagnosis = "storm";
  }
  visits[408] = (Visit){1, 50, 75, 1, 5000, "north", "storm"};
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 408, classifiers[c], "");
    assert_string_equal(text_at(classified(model, &visits[408], 1), "class", 0), "storm");
  }
}

static void ordinary_values_in_an_unknown_mix_have_no_precedent(void** state) {
  (void)state;
  double* cells = scratch(600, sizeof *cells);
  const char** outcomes = scratch(300, sizeof *outcomes);
  for (size_t i = 0; i < 300; ++i) {
    cells[2 * i] = (i % 2 ? 10 : 0) + normal();
    cells[2 * i + 1] = (i % 2 ? 10 : 0) + normal();
    outcomes[i] = i % 2 ? "high" : "low";
  }
  odx_table* cases = table_of_reals(300, 2, cells);
  assert_ok(odx_table_add_text(context, cases, "y", outcomes));
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model =
        must_fit(cases, format("{\"outcome\": \"y\", \"classifier\": \"%s\"}", classifiers[c]));
    const odx_table* classes = votes_on(model, "x1,x2\n0,10\n10,10", "");
    assert_string_equal(text_at(classes, "status", 0), "no_precedent");
    assert_string_equal(text_at(classes, "class", 1), "high");
  }
}

static void pending_labs_are_not_taken_for_health(void** state) {
  (void)state;
  const Visit* visits = draw_visits(400);
  Visit* pending = draw_visits(40);
  Visit* sparse = copy_visits(pending, 40);
  for (size_t i = 0; i < 40; ++i) {
    pending[i].tsh = pending[i].t4 = sparse[i].age = sparse[i].pulse = NAN;
    sparse[i].ward = NULL;
  }
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 400, classifiers[c], "");
    const odx_table* classes = classified(model, pending, 40);
    assert_int_equal(count_text(classes, "status", "insufficient_data"), 40);
    assert_contains(text_at(classes, "note", 0), "\"t4\"");
    /* More cells are missing here, but little weight. */
    assert_int_equal(count_text(classified(model, sparse, 40), "status", "insufficient_data"), 0);
  }
}

/* The outcome is a coin's toss for each patient, whose visits are nearly the same. */
static void a_patient_is_never_their_own_precedent(void** state) {
  (void)state;
  Visit* visits = draw_visits(400);
  for (size_t i = 0; i < 400; ++i) {
    if (i % 4 == 0) visits[i].diagnosis = uniform() < 0.5 ? "heads" : "tails";
    if (i % 4 != 0) visits[i] = visits[i - 1];
    if (i % 4 == 3) visits[i].t4 += 0.01;
  }
  const odx_model* model = fit_visits(visits, 400, "distance", ", \"k\": 3");
  assert_true(real_at(must(odx_evaluate, model, NULL, NULL), "overall", 0) < 0.75);
  const odx_table* listed = must(odx_neighbours, model, table_of_visits(visits, 400), NULL);
  for (size_t line = 0; line < odx_table_row_count(listed); ++line) {
    assert_int_not_equal(integer_at(listed, "row", line) / 4,
                         integer_at(listed, "neighbour_row", line) / 4);
  }
  Visit stranger = visits[0];
  stranger.patient = 1;
  assert_close(
      real_at(must(odx_neighbours, model, table_of_visits(&stranger, 1), NULL), "distance", 0), 0,
      0);
}

/* The reference is a model that never held the patient, who has 1, 3 or 30 visits. */
static void leaving_a_patient_out_equals_a_fit_without_them(void** state) {
  (void)state;
  const char* options[][2] = {{"bayes", ", \"density\": \"normal\""}, {"regression", ""}};
  const size_t stays[] = {1, 3, 30};
  for (size_t i = 0; i < COUNT(options) * COUNT(stays); ++i) {
    const size_t own = stays[i / 2];
    Visit* visits = draw_visits(150);
    for (size_t v = 0; v < 150; ++v) visits[v].tsh = log(visits[v].tsh);
    for (size_t v = 0; v < own; ++v) visits[v].patient = 1;
    const char* const* chosen = options[i % 2];
    const odx_table* left_out = must(
        odx_cbr_classify, fit_visits(visits, 150, chosen[0], chosen[1]), NULL, "{\"votes\": true}");
    const odx_table* never_held =
        must(odx_cbr_classify, fit_visits(visits + own, 150 - own, chosen[0], chosen[1]),
             table_of_visits(visits, own), "{\"votes\": true}");
    for (size_t v = 0; v < own; ++v) {
      assert_close(real_at(left_out, "share_well", v), real_at(never_held, "share_well", v), 1e-7);
    }
  }
}

/* By hand, with Laplace's rule: P(red | a) = 3/6 and P(red | b) = 3/4, and the priors are 4 to 2.
 */
static void bayes_follows_its_rule_priors_and_thresholds(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(table_of_text("x,y\nred,a\nred,a\nblue,a\nblue,a\nred,b\nred,b", ','),
               "{\"outcome\": \"y\", \"classifier\": \"bayes\", \"features\": \"x\"}");
  const struct {
    const char* options;
    const char* status;
    const char* best;
  } expected[] = {{"", "ok", "a"},
                  {", \"rule\": \"ml\"", "ok", "b"},
                  {", \"priors\": {\"a\": 0.1, \"b\": 0.9}", "ok", "b"},
                  {", \"thresholds\": {\"a\": 0.9, \"b\": 0.3}", "ok", "b"},
                  {", \"thresholds\": {\"a\": 0.9, \"b\": 0.9}", "ambiguous", "a"}};
  for (size_t i = 0; i < COUNT(expected); ++i) {
    const odx_table* classes = votes_on(model, "x\nred", expected[i].options);
    assert_close(real_at(classes, "vote_a", 0), 4.0 / 7, 1e-12);
    assert_string_equal(text_at(classes, "status", 0), expected[i].status);
    assert_string_equal(text_at(classes, "best", 0), expected[i].best);
  }
  assert_string_equal(
      text_at(votes_on(model, "x\nred", ", \"priors\": {\"a\": 3, \"b\": 2}"), "status", 0),
      "ambiguous");
}

/* By hand: class a has mean 0 and SD 1, and its least likely cases lie at 1. The density falls to a
 * quarter of theirs at the root of 1 + 2 log 4, which is 1.942. */
static void bayes_declines_under_the_floor(void** state) {
  (void)state;
  const odx_model* model = must_fit(table_of_text("x,y\n-1,a\n0,a\n1,a\n19,b\n20,b\n21,b", ','),
                                    "{\"outcome\": \"y\", \"classifier\": \"bayes\", \"density\": "
                                    "\"normal\", \"features\": \"x\"}");
  const odx_table* classes = votes_on(model, "x\n1.94\n1.95", "");
  assert_string_equal(text_at(classes, "status", 0), "ok");
  assert_string_equal(text_at(classes, "status", 1), "no_precedent");
  assert_int_equal(count_text(votes_on(model, "x\n1.94\n1.95", ", \"floor\": 0.1"), "status", "ok"),
                   2);
}

/* Two like errors among the cases must not lower the floor for a third. */
static void bayes_sets_its_outlier_cases_aside_for_the_floor(void** state) {
  (void)state;
  Visit* visits = draw_visits(501);
  for (size_t i = 498; i < 501; ++i)
    visits[i] = (Visit){(double)i, 125, 130, 1, 105, "west", "well"};
  const odx_table* classes = classified(fit_visits(visits, 500, "bayes", ""), &visits[500], 1);
  assert_string_equal(text_at(classes, "status", 0), "no_precedent");
  assert_contains(text_at(classes, "note", 0), "as a whole"); /* no one cell is gross */
}

static void bayes_survives_a_constant_class_and_a_new_category(void** state) {
  (void)state;
  Visit* visits = draw_visits(120);
  for (size_t i = 0; i < 100; ++i) {
    if (strcmp(visits[i].diagnosis, "hyper") == 0) visits[i].pulse = 80;
  }
  for (size_t i = 100; i < 120; ++i) visits[i].ward = "annex";
  Visit* rescaled = copy_visits(visits, 120);
  for (size_t i = 0; i < 120; ++i) rescaled[i].age *= 1e6;
  const odx_table* first = classified(fit_visits(visits, 100, "bayes", ""), visits + 100, 20);
  const odx_table* second = classified(fit_visits(rescaled, 100, "bayes", ""), rescaled + 100, 20);
  for (size_t i = 0; i < 20; ++i) {
    assert_true(real_at(first, "confidence", i) > 0.3);
    assert_close(real_at(first, "confidence", i), real_at(second, "confidence", i), 1e-9);
    assert_contains(text_at(first, "note", i), "annex");
  }
}

static void regression_is_refitted_without_an_influential_case(void** state) {
  (void)state;
  Visit* visits = draw_visits(200);
  for (size_t i = 0; i < 200; ++i) visits[i].tsh = log(visits[i].tsh);
  const odx_model* without = fit_visits(visits + 1, 199, "regression", "");
  const odx_table* rows = table_of_visits(visits + 1, 1);
  const double share =
      real_at(must(odx_cbr_classify, without, rows, "{\"votes\": true}"), "share_well", 0);
  const double wild[] = {1e4, 1e12};
  for (size_t i = 0; i < COUNT(wild); ++i) {
    visits[0].t4 = wild[i];
    const odx_model* with = fit_visits(visits, 200, "regression", "");
    assert_true(has_note("without 1 case whose Cook's distance"));
    assert_close(real_at(must(odx_cbr_classify, with, rows, "{\"votes\": true}"), "share_well", 0),
                 share, 1e-9);
  }
}

/* A third of the labels are drawn afresh, so no proposal is right more than four times in five. */
static void confidence_is_the_rate_of_being_right(void** state) {
  (void)state;
  Visit* visits = draw_visits(3000);
  for (size_t i = 0; i < 3000; ++i) {
    if (uniform() < 1.0 / 3) visits[i].diagnosis = draw_visits(1)->diagnosis;
  }
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 1000, classifiers[c], "");
    const odx_model* models[] = {model, pruned(model, "{\"size\": 0.4}")};
    for (size_t m = 0; m < COUNT(models); ++m) {
      const odx_table* classes = classified(models[m], visits + 1000, 2000);
      double mean = 0;
      for (size_t i = 0; i < 2000; ++i) mean += real_at(classes, "confidence", i) / 2000;
      assert_close(mean, accuracy_on(models[m], visits + 1000, 2000), m == 0 ? 0.02 : 0.05);
    }
  }
}

/* Only `tsh` tells "hypo" from "well", but `t4` and `pulse` hold over half the weight. */
static Visit* draw_with_one_deciding_lab(size_t count) {
  Visit* visits = draw_visits(count);
  for (size_t i = 0; i < count; ++i) {
    const size_t kind = i % 10;
    const char* names[] = {"hypo", "hyper", "hyper", "racing", "racing"};
    visits[i].diagnosis = kind < COUNT(names) ? names[kind] : "well";
    visits[i].tsh = (kind == 0 ? 12 : 4) + normal();
    visits[i].t4 = (kind == 1 || kind == 2 ? 185 : 105) + 10 * normal();
    visits[i].pulse = (kind == 3 || kind == 4 ? 155 : 75) + 10 * normal();
  }
  return visits;
}

static void one_pending_lab_declines_only_the_outcome_that_it_could_overturn(void** state) {
  (void)state;
  const Visit* visits = draw_with_one_deciding_lab(500);
  const Visit pending[] = {{1, 50, 75, NAN, 105, "west", NULL},
                           {2, 50, 75, NAN, 185, "west", NULL}};
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_model* model = fit_visits(visits, 400, classifiers[c], "");
    const odx_model* models[] = {reloaded(model), pruned(model, "{\"size\": 0.9}"),
                                 retained(model, table_of_visits(visits + 400, 100))};
    for (size_t m = 0; m < COUNT(models); ++m) {
      const odx_table* classes = classified(models[m], pending, 2);
      assert_string_equal(text_at(classes, "status", 0), "insufficient_data");
      assert_contains(text_at(classes, "note", 0), "\"tsh\", which is needed");
      assert_string_equal(text_at(classes, "class", 1), "hyper");
    }
  }
  const odx_model* weighted = fit_visits(visits, 400, "distance", ", \"weights\": {\"tsh\": 1}");
  assert_string_equal(text_at(classified(weighted, pending, 1), "status", 0), "ok");
}

static void a_pending_lab_that_others_stand_in_for_is_no_reason_to_decline(void** state) {
  (void)state;
  Visit* visits = draw_visits(340);
  for (size_t i = 0; i < 340; ++i) {
    const double level = i % 2 ? 150 : 100;
    visits[i].diagnosis = i % 2 ? "hyper" : "well";
    visits[i].tsh = level + 10 * normal();
    visits[i].t4 = i < 300 ? level + 3 * normal() : NAN; /* over half the weight */
  }
  for (size_t c = 0; c < COUNT(classifiers); ++c) {
    const odx_table* classes =
        classified(fit_visits(visits, 300, classifiers[c], ""), visits + 300, 40);
    assert_int_equal(count_text(classes, "status", "insufficient_data"), 0);
  }
}

/* Ages run from 30 to 78 around 54. Among the "hypo", `tsh` has a long tail. */
static void a_short_tail_has_a_close_fence_and_a_long_one_does_not(void** state) {
  (void)state;
  Visit* visits = draw_visits(600);
  for (size_t i = 0; i < 600; ++i) visits[i].age = round(30 + 24 * (uniform() + uniform()));
  double highest = 0;
  for (size_t i = 0; i < 600; ++i) highest = fmax(highest, visits[i].tsh);
  const Visit rows[] = {{1, 5, 75, 1, 105, "west", NULL},
                        {2, 105, 75, 30, 70, "west", NULL},
                        {3, 22, 75, 1, 105, "west", NULL},
                        {4, 54, 75, 1.8 * highest, 70, "west", NULL}};
  const odx_table* classes = classified(fit_visits(visits, 600, "distance", ""), rows, 4);
  for (size_t i = 0; i < 4; ++i) {
    const char* note = text_at(classes, "note", i);
    if (i < 2) assert_string_equal(note, "\"age\" is far outside the cases' range");
    if (i >= 2) assert_null(strstr(note, "far outside"));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(an_even_vote_is_ambiguous_under_any_labels),
      TEST(tied_cases_share_the_last_place),
      TEST(the_vote_is_that_of_the_listed_precedents),
      TEST(the_deciding_columns_get_the_weight),
      TEST(a_gross_cell_is_declined_however_small_its_weight),
      TEST(a_rare_disease_with_extreme_values_is_not_declined),
      TEST(ordinary_values_in_an_unknown_mix_have_no_precedent),
      TEST(pending_labs_are_not_taken_for_health),
      TEST(one_pending_lab_declines_only_the_outcome_that_it_could_overturn),
      TEST(a_pending_lab_that_others_stand_in_for_is_no_reason_to_decline),
      TEST(a_short_tail_has_a_close_fence_and_a_long_one_does_not),
      TEST(a_patient_is_never_their_own_precedent),
      TEST(leaving_a_patient_out_equals_a_fit_without_them),
      TEST(bayes_follows_its_rule_priors_and_thresholds),
      TEST(bayes_declines_under_the_floor),
      TEST(bayes_sets_its_outlier_cases_aside_for_the_floor),
      TEST(bayes_survives_a_constant_class_and_a_new_category),
      TEST(regression_is_refitted_without_an_influential_case),
      TEST(confidence_is_the_rate_of_being_right),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
