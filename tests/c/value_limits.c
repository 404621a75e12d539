/* The option `limits`: a value outside is always flagged, and teaches nothing. */
#include "support/columns.h"

#define PH "\"limits\": {\"pH\": [6.3, 8]}"

enum { rows = 80, wrong = 3 };
static const char* const methods[] = {"auto",  "gmm",  "knn",     "lof",        "db",
                                      "copod", "ecod", "iforest", "autoencoder"};

static double ph(size_t row) { return 7.3 + (double)(row * 7 % 20) / 100; }
static double slipped_ph(size_t row) { return row == wrong ? 74 : ph(row); }
static double blanked_ph(size_t row) { return row == wrong ? NAN : ph(row); }
static const char* ward(size_t row) { return row < rows / 2 ? "a" : "b"; }

static odx_table* gases(double (*cell)(size_t)) {
  odx_table* table = lab_table(rows);
  add_reals_by(table, "pH", cell);
  return table;
}

static void a_value_outside_is_flagged_and_teaches_nothing(void** state) {
  (void)state;
  for (size_t i = 0; i < COUNT(methods); ++i) {
    const char* options = format("{\"method\": \"%s\", " PH "}", methods[i]);
    const odx_model* model = reloaded(must_fit(gases(slipped_ph), options));
    const odx_table* scores = must(odx_score, model, NULL, NULL);
    assert_int_equal(flag_at(scores, "outlier", wrong), 1);
    assert_close(real_at(scores, "p_value", wrong), 0, 0);
    assert_string_equal(text_at(scores, "feature", wrong), "pH");
    assert_string_equal(text_at(scores, "reason", wrong),
                        "pH is 74, outside its limits of 6.3 to 8");

    const odx_table* lines = must(odx_explain, model, NULL, "{\"rows\": 3}");
    assert_close(real_at(lines, "value", 0), 74, 0);
    assert_string_equal(text_at(lines, "band", 0), "extreme");
    assert_close(real_at(lines, "contribution", 0) + real_at(lines, "contribution", 1),
                 real_at(scores, "score", wrong), 1e-9);

    const odx_model* blanked = must_fit(gases(blanked_ph), options);
    assert_same_tables(must(odx_score, model, gases(ph), NULL),
                       must(odx_score, blanked, gases(ph), NULL));

    odx_buffer* about = NULL;
    assert_ok(odx_describe(context, model, &about));
    assert_contains(odx_buffer_data(keep_buffer(about)),
                    format("\"flagged\":%zu,\"not_judged\":0", count_flags(scores, 0, rows)));
  }
}

static void neither_gaps_nor_an_unseen_group_hide_it(void** state) {
  (void)state;
  odx_table* table = gases(ph);
  add_text_by(table, "ward", ward);
  const odx_model* model = must_fit(table, "{\"by\": \"ward\", \"limits\": {\"pH\": [6.3, null]}}");
  const odx_table* batch = table_of_text("lab,pH,ward\n,0.74,a\n20,0.74,c\n,0.74,\n20,6.3,c", ',');
  const odx_table* scores = must(odx_score, model, batch, NULL);
  for (size_t row = 0; row < 3; ++row) {
    assert_string_equal(text_at(scores, "reason", row), "pH is 0.74, below its limit of 6.3");
  }
  assert_string_equal(text_at(scores, "status", 3), "insufficient_data");
  odx_buffer* page = NULL;
  assert_ok(odx_report(context, model, batch, NULL, &page));
  assert_contains(odx_buffer_data(keep_buffer(page)),
                  "<tr class='extreme'><th>pH</th><td>0.74</td>");
}

static void dates_that_are_set_aside_have_limits_too(void** state) {
  (void)state;
  odx_table* table = lab_table(rows);
  add_cells(table, "seen", "2020-03-01|2021-07-15|2024-12-31 14:00|2022-01-20");
  const odx_model* model =
      must_fit(table, "{\"method\": \"knn\", \"limits\": {\"seen\": [null, \"2024-12-31\"]}}");
  assert_true(real_at(must(odx_score, model, NULL, NULL), "p_value", 2) > 0);
  const odx_table* scores =
      must(odx_score, model, table_of_text("lab,seen\n30,2025-01-01", ','), NULL);
  assert_string_equal(text_at(scores, "reason", 0),
                      "seen is 2025-01-01, above its limit of 2024-12-31");
  assert_refused(try_verb(odx_score, model, table_of_text("lab,seen\n30,01/02/2025", ','), NULL),
                 ODX_ERROR_DATA, "the day or the month first");
}

static void a_case_base_declines_it_and_keeps_it_flagged(void** state) {
  (void)state;
  odx_table* table = gases(ph);
  add_text_by(table, "ward", ward);
  const odx_model* model = must_fit(table, "{\"outcome\": \"ward\", " PH "}");
  const odx_table* batch = table_of_text("lab,pH,ward\n20,7.4,a\n21,8.1,a", ',');
  const odx_table* proposals = must(odx_cbr_classify, model, batch, NULL);
  assert_string_equal(text_at(proposals, "status", 0), "ok");
  assert_string_equal(text_at(proposals, "status", 1), "no_precedent");
  assert_string_equal(text_at(proposals, "note", 1), "\"pH\" is outside its limits");
  odx_model* grown = NULL;
  assert_ok(odx_cbr_retain(context, model, batch, NULL, &grown));
  assert_contains(text_at(must(odx_score, keep_model(grown), NULL, NULL), "reason", rows + 1),
                  "pH is 8.1, outside");
}

static void bad_limits_are_refused(void** state) {
  (void)state;
  const char* cases[][2] = {
      {"\"pH\": 7", "must be two numbers or dates"},
      {"\"pH\": [1, 2, 3]", "must be two numbers or dates"},
      {"\"pH\": [true, 8]", "must be two numbers or dates"},
      {"\"pH\": [8, 6.3]", "the lower one first"},
      {"\"pH\": [\"low\", 8]", "not \"low\""},
      {"\"pH\": [1, \"2024-01-31\"]", "mix a number and a date"},
      {"\"pH\": [null, \"2024-01-31\"]", "its limits are dates"},
      {"\"pH\": [63, 80]", "every value of \"pH\" is outside"},
      {"\"seen\": [0, 1]", "holds dates"},
      {"\"ward\": [0, 1]", "is categorical"},
      {"\"acid\": [0, 1]", "not a column"},
  };
  odx_table* table = gases(ph);
  add_text_by(table, "ward", ward);
  add_cells(table, "seen", "2020-03-01|2021-07-15");
  for (size_t i = 0; i < COUNT(cases); ++i) {
    assert_refused(try_fit(table, format("{\"limits\": {%s}}", cases[i][0])), ODX_ERROR_OPTION,
                   cases[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_value_outside_is_flagged_and_teaches_nothing),
      TEST(neither_gaps_nor_an_unseen_group_hide_it),
      TEST(dates_that_are_set_aside_have_limits_too),
      TEST(a_case_base_declines_it_and_keeps_it_flagged),
      TEST(bad_limits_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
