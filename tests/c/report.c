/* What the page says. Right answers are worked by hand, or are those of the verb named. */
#include <stdlib.h>
#include <string.h>

#include "support/page.h"

/* Rows 0 to 2 have a potassium of 20, 30 and 40; row 3 has no values; row 4 has no sodium. */
static odx_table* lab_table(size_t rows, double sodium_mean) {
  const char** potassium = measurements(rows, 5);
  const char** sodium = measurements(rows, sodium_mean);
  for (int row = 0; row < 3; ++row) potassium[row] = format("%d", 20 + 10 * row);
  potassium[3] = sodium[3] = sodium[4] = NULL;
  odx_table* table = new_table(rows);
  add_text(table, "patient", numbered_ids(rows));
  add_text(table, "potassium", potassium);
  add_text(table, "sodium", sodium);
  add_text(table, "ward", same_labels(rows, "north"));
  return table;
}

static odx_model* lab_model(void) {
  return must_fit(lab_table(301, 140), "{\"id\": \"patient\", \"method\": \"knn\", \"k\": 20}");
}

static void the_page_opens_with_what_was_scored(void** state) {
  (void)state;
  odx_model* model = lab_model();
  const size_t flagged = count_flags(must(odx_score, model, NULL, NULL), 0, 301);
  const char* page = must_report(model, NULL, NULL);
  assert_contains(page, "<b>301</b> rows");
  assert_contains(page, format("<b>%zu</b> flagged <small>about 3 expected by chance", flagged));
  assert_contains(page, "<b>1</b> not judged");
  assert_contains(page, "2 used");
  assert_contains(page, "ward <small>(constant)");
  assert_contains(page, "<th scope='row'>potassium</th>");
  assert_contains(page, "Spread of scores");
  assert_int_equal(occurrences(page, "<article data-flagged>"), flagged);
  assert_lacks(page, "<article>");
}

static void the_worst_rows_come_first_and_the_rest_are_counted(void** state) {
  (void)state;
  odx_model* model = must_fit(lab_table(301, 140),
                              "{\"id\": \"patient\", \"method\": \"knn\", \"contamination\": 0.2}");
  const char* page = must_report(model, NULL, NULL);
  assert_int_equal(occurrences(page, "<article"), 50);
  assert_contains(page, "The first 50 rows in full");
  /* The 60 flagged rows are listed, and the one that is not judged. */
  assert_int_equal(patients_on(page), 61);
  assert_contains(page, "set to flag 20%");
  page = must_report(model, NULL, "{\"top\": 2}");
  assert_contains(strstr(page, "id-0002-"), "id-0001-");
  assert_int_equal(patients_on(page), 2);
  assert_contains(page, "59 more rows are not shown");
}

static void a_row_has_the_sentence_and_the_figures_of_the_verbs(void** state) {
  (void)state;
  odx_model* model = lab_model();
  const char* page = must_report(model, NULL, "{\"rows\": 2}");
  assert_contains(page, text_at(must(odx_score, model, NULL, NULL), "reason", 2));

  /* Rows (0,0) (1,0) (2,0) (3,0) (3,10) at k = 2. The deviations in x2 are 0, 0, 0, 0 and 10, whose
   * 0.8 and 0.9 quantiles are 2 and 6. The last row's x2 has 9.975 of its score of 10.025. */
  const double cells[] = {0, 0, 1, 0, 2, 0, 3, 0, 3, 10};
  model = must_fit(
      table_of_reals(5, 2, cells),
      "{\"method\": \"knn\", \"k\": 2, \"scale\": \"none\", \"features\": [\"x1\", \"x2\"]}");
  page = must_report(model, NULL, "{\"rows\": 4, \"precedents\": true, \"cutoffs\": [0.8, 0.9]}");
  assert_contains(page,
                  "<th>x2</th><td>10</td><td>0</td><td>extreme</td><td>10</td><td>2</td><td>6</"
                  "td><td>&gt;99%</td>");
  assert_contains(strstr(page, "<th>x2</th>"), "<th>x1</th><td>3</td><td>2.5</td>");
  assert_contains(page, "than 80% of rows");
}

static void a_row_without_a_flag_or_a_verdict_says_so_first(void** state) {
  (void)state;
  odx_model* model = lab_model();
  const char* page = must_report(model, NULL, "{\"rows\": 4}");
  assert_contains(strstr(page, "This row is not flagged"), "<th>sodium</th><td>missing</td>");
  page = must_report(model, NULL, "{\"rows\": 3}");
  assert_contains(page, "This row is not judged: too many of its values are missing");
  assert_contains(page, "Missing:</b> &quot;potassium&quot; and &quot;sodium&quot;");
  assert_lacks(page, "not flagged");
}

static void columns_labels_and_title_choose_what_is_shown(void** state) {
  (void)state;
  const char* page =
      must_report(lab_model(), NULL,
                  "{\"rows\": 2, \"columns\": \"potassium\", \"title\": \"A & <B>\", \"labels\": "
                  "{\"potassium\": \"K (mmol/l)\", \"patient\": \"MRN\"}}");
  assert_contains(page, "<h1>A &amp; &lt;B&gt;</h1>");
  assert_contains(page, "K (mmol/l) is 40");
  assert_contains(page, "<small>MRN</small>");
  /* The column's own name is there only for the download. */
  assert_contains(page, "[\"K (mmol/l)\",\"potassium\"]");
  assert_int_equal(occurrences(page, "potassium"), 1);
  assert_lacks(page, "<th>sodium");
}

/* The hct is three times the hgb, but for row 0, whose hct is 31.25. */
static odx_table* blood_counts(void) {
  const char** hgb = measurements(300, 14);
  const char** hct = measurements(300, 0);
  const char** site = same_labels(300, "north");
  hgb[0] = "15.625";
  for (size_t row = 0; row < 300; ++row) {
    hct[row] = format("%.2f", 3 * strtod(hgb[row], NULL) + strtod(hct[row], NULL) / 4);
    if (row % 2 == 0) site[row] = "south";
  }
  hct[0] = "31.25";
  odx_table* table = new_table(300);
  add_text(table, "patient", numbered_ids(300));
  add_text(table, "hgb", hgb);
  add_text(table, "hct", hct);
  add_text(table, "site", site);
  return table;
}

static void no_sentence_quotes_a_column_that_is_left_out(void** state) {
  (void)state;
  const char* const methods[] = {"auto", "knn"};
  for (size_t i = 0; i < COUNT(methods); ++i) {
    odx_model* model =
        must_fit(blood_counts(), format("{\"id\": \"patient\", \"method\": \"%s\"}", methods[i]));
    const char* page = must_report(model, NULL, "{\"rows\": 0, \"columns\": \"hct\"}");
    assert_contains(page, "31.25");
    assert_lacks(page, "15.625");
    page = must_report(model, NULL, "{\"rows\": 0, \"columns\": \"site\"}");
    assert_contains(page, "in a column that this page leaves out");
    assert_lacks(page, "31.25");
    assert_lacks(page, "15.625");
  }
}

static void context_comes_from_the_table_or_from_what_the_model_keeps(void** state) {
  (void)state;
  odx_table* table = blood_counts();
  const char* options = "{\"rows\": 0, \"context\": \"site\"}";
  const char* line = "\"id-0000-\",\"0\",\"south\"";
  assert_contains(must_report(must_fit(table, "{\"id\": \"patient\"}"), NULL, options), line);
  assert_contains(
      must_report(must_fit(table, "{\"id\": \"patient\", \"by\": \"site\"}"), NULL, options), line);
  odx_model* without = must_fit(table, "{\"id\": \"patient\", \"features\": [\"hgb\", \"hct\"]}");
  assert_contains(must_report(without, table, options), line);
  odx_buffer* page = NULL;
  assert_refused(odx_report(context, without, NULL, options, &page), ODX_ERROR_OPTION,
                 "give the table");
  assert_refused(odx_report(context, without, table, "{\"context\": \"ward\"}", &page),
                 ODX_ERROR_OPTION, "not a column of the table");
}

static void one_patients_page_names_them_and_opens_with_the_finding(void** state) {
  (void)state;
  const char* page = must_report(lab_model(), NULL,
                                 "{\"rows\": 2, \"table_name\": \"july\", \"date\": \"1 August\"}");
  assert_contains(page, "<h1>Report on patient id-0002-</h1>");
  assert_contains(page, "Table <b>july</b> · <time>1 August</time>");
  assert_true(strstr(page, "potassium is 40") < strstr(page, "class='tiles'"));
}

static void rows_are_numbered_as_the_host_numbers_them(void** state) {
  (void)state;
  odx_table* table = lab_table(40, 140);
  int64_t keys[40];
  for (int row = 0; row < 40; ++row) keys[row] = 700 + row;
  assert_ok(odx_table_set_keys(context, table, keys));
  odx_model* model = must_fit(table, NULL);
  odx_context_set_first_row(context, 1);
  assert_contains(must_report(model, NULL, "{\"rows\": 3}"), "Row 3<");
  assert_contains(must_report(model, NULL, "{\"rows\": 3, \"keys\": true}"), "Row 702<");
  assert_contains(must_report(model, table, "{\"rows\": 3}"), "Row 702<");
  assert_contains(must_report(model, lab_table(40, 140), "{\"rows\": 3}"), "Row 3<");
}

static void a_changed_batch_is_named_even_on_the_page_of_one_row(void** state) {
  (void)state;
  odx_model* model = lab_model();
  assert_lacks(must_report(model, lab_table(200, 140), NULL), "Check this batch");
  const char* page = must_report(model, lab_table(200, 150), "{\"rows\": 9}");
  assert_contains(strstr(page, "Check this batch"), "sodium: ");
}

static void a_batch_with_no_rows_gets_a_page(void** state) {
  (void)state;
  const char* page = must_report(lab_model(), table_of_text("potassium,sodium", ','), NULL);
  assert_contains(page, "There are no rows");
}

static void plotly_is_there_once_with_its_licence(void** state) {
  (void)state;
  odx_buffer* page = NULL;
  assert_ok(odx_report(context, lab_model(), NULL, NULL, &page));
  const char* text = odx_buffer_data(keep_buffer(page));
  assert_int_equal(occurrences(text, "* plotly.js (basic"), 1);
  assert_contains(text, "Permission is hereby granted");
  assert_true(odx_buffer_size(page) < 1600000);
}

static void bad_options_are_refused_by_name(void** state) {
  (void)state;
  odx_model* model = lab_model();
  const char* const refusals[][2] = {{"{\"colour\": 1}", "precedents"},
                                     {"{\"labels\": {\"natrium\": \"Na\"}}", "\"sodium\""},
                                     {"{\"top\": 0}", "top"},
                                     {"{\"id\": \"nobody\"}", "nobody"}};
  for (size_t i = 0; i < COUNT(refusals); ++i) {
    odx_buffer* page = NULL;
    assert_refused(odx_report(context, model, NULL, refusals[i][0], &page), ODX_ERROR_OPTION,
                   refusals[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(the_page_opens_with_what_was_scored),
      TEST(the_worst_rows_come_first_and_the_rest_are_counted),
      TEST(a_row_has_the_sentence_and_the_figures_of_the_verbs),
      TEST(a_row_without_a_flag_or_a_verdict_says_so_first),
      TEST(columns_labels_and_title_choose_what_is_shown),
      TEST(no_sentence_quotes_a_column_that_is_left_out),
      TEST(context_comes_from_the_table_or_from_what_the_model_keeps),
      TEST(one_patients_page_names_them_and_opens_with_the_finding),
      TEST(rows_are_numbered_as_the_host_numbers_them),
      TEST(a_changed_batch_is_named_even_on_the_page_of_one_row),
      TEST(a_batch_with_no_rows_gets_a_page),
      TEST(plotly_is_there_once_with_its_licence),
      TEST(bad_options_are_refused_by_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
