/* The pages of a case base and of odx_influence. */
#include <string.h>

#include "support/page.h"

enum { rows = 200 };

/* Even rows are anaemic with an hgb near 8, odd rows well near 16. Row 0 alone has porphyria. */
static odx_model* case_base(const char* more_options) {
  const char** hgb = measurements(rows, 16);
  const char** low = measurements(rows, 8);
  const char** diagnosis = same_labels(rows, "well");
  for (size_t row = 0; row < rows; row += 2) {
    hgb[row] = low[row];
    diagnosis[row] = "anaemic";
  }
  hgb[0] = "8.001";
  diagnosis[0] = "porphyria";
  odx_table* table = new_table(rows);
  add_text(table, "patient", numbered_ids(rows));
  add_text(table, "hgb", hgb);
  add_text(table, "diagnosis", diagnosis);
  add_text(table, "course", same_labels(rows, "recovered"));
  return must_fit(
      table, format("{\"id\": \"patient\", \"outcome\": \"diagnosis\", \"effect\": \"course\", %s}",
                    more_options));
}

static odx_table* new_cases(void) {
  return table_of_text("patient,hgb\nfirst,16\nsecond,8.05\nthird,900\nfourth,", ',');
}

static void every_new_case_is_shown_and_the_declined_come_first(void** state) {
  (void)state;
  const char* page = must_report(case_base("\"k\": 25"), new_cases(), NULL);
  assert_contains(page, "<b>2</b> with a proposal");
  page = strstr(page, "<article");
  const char* const in_order[] = {">third<",
                                  "this case is unlike the past cases",
                                  ">fourth<",
                                  "values that decide the outcome are missing",
                                  ">first<",
                                  "Proposed diagnosis: <b>well</b>",
                                  "from 25 past patients",
                                  "well</th><td>99%",
                                  ">second<",
                                  "<b>anaemic</b>"};
  for (size_t i = 0; i < COUNT(in_order); ++i) {
    assert_contains(page, in_order[i]);
    page = strstr(page, in_order[i]);
  }
}

static void a_declined_case_has_the_verbs_reason_and_no_reassurance(void** state) {
  (void)state;
  odx_model* model = case_base("\"k\": 25");
  const odx_table* classified = must(odx_cbr_classify, model, new_cases(), NULL);
  assert_contains(text_at(classified, "note", 2), "\"hgb\" is far outside the cases' range");
  const char* page = must_report(model, new_cases(), "{\"rows\": 2, \"precedents\": true}");
  assert_contains(page, "class='case declined'");
  assert_contains(page, "The reason: &quot;hgb&quot; is far outside the cases&#39; range.");
  assert_contains(page, "no ground for a proposal");
  assert_lacks(must_report(model, new_cases(), "{\"rows\": 0, \"precedents\": true}"), "no ground");
}

static void hundreds_of_declined_cases_do_not_crowd_out_the_proposals(void** state) {
  (void)state;
  const char** hgb = same_labels(500, "16");
  for (size_t row = 0; row < 200; ++row) hgb[row] = "900";
  odx_table* table = new_table(500);
  add_text(table, "hgb", hgb);
  const char* page = must_report(case_base("\"k\": 25"), table, NULL);
  assert_int_equal(occurrences(page, "class='case declined'"), 200);
  assert_int_equal(occurrences(page, "class='case proposed'"), 300);
}

/* The outcome is a coin's toss, which falls one way three times in five. */
static void a_proposal_that_is_often_wrong_is_called_weak(void** state) {
  (void)state;
  const char** outcomes = same_labels(600, "heads");
  for (size_t row = 0; row < 600; ++row) {
    if (row % 5 < 2) outcomes[row] = "tails";
  }
  odx_table* past = table_of_reals(600, 1, normal_cells(600));
  add_text(past, "y", outcomes);
  const double middle[] = {0};
  const char* page = must_report(must_fit(past, "{\"outcome\": \"y\", \"k\": 301}"),
                                 table_of_reals(1, 1, middle), NULL);
  assert_contains(page, "Weakly proposed y: <b>heads</b>");
  assert_lacks(page, "ot flagged");
}

static void precedents_and_rare_outcomes_are_named_only_on_request(void** state) {
  (void)state;
  odx_model* model = case_base("\"k\": 25");
  const char* page = must_report(model, new_cases(), "{\"id\": \"second\"}");
  assert_contains(page, "other outcomes");
  const char* open = must_report(model, new_cases(), "{\"id\": \"second\", \"precedents\": true}");
  const char* const secrets[] = {"porphyria", "id-0", "recovered"};
  for (size_t i = 0; i < COUNT(secrets); ++i) {
    assert_lacks(page, secrets[i]);
    assert_contains(open, secrets[i]);
  }
}

static void a_tied_vote_of_few_patients_is_withheld(void** state) {
  (void)state;
  odx_table* past = table_of_text(
      "hgb,diagnosis\n1.5,gout\n2.5,gout\n3.5,gout\n4.5,gout\n5.5,gout\n"
      "6.5,lupus\n7.5,lupus\n8.5,lupus\n9.5,lupus\n10.5,lupus",
      ',');
  odx_table* between = table_of_text("hgb\n6", ',');
  const char* page =
      must_report(must_fit(past, "{\"outcome\": \"diagnosis\", \"k\": 2}"), between, NULL);
  assert_contains(page, "no outcome is clearly ahead of the others");
  assert_contains(page, "The vote is withheld");
  assert_lacks(page, "lupus");
  assert_lacks(page, "ot flagged");
  assert_lacks(page, "Most ordinary rows");
  page = must_report(must_fit(past, "{\"outcome\": \"diagnosis\", \"k\": 6}"), between, NULL);
  assert_contains(page, "lupus</th><td>50%");
}

static void a_stored_case_shows_its_recorded_outcome_beside_the_proposal(void** state) {
  (void)state;
  const char* page = must_report(case_base("\"k\": 25"), NULL, "{\"rows\": 0}");
  assert_contains(page, "Recorded diagnosis: porphyria");
  assert_contains(page, "Proposed diagnosis: <b>anaemic</b>");
}

static void a_case_base_grouped_by_its_outcome_still_proposes(void** state) {
  (void)state;
  const char* page = must_report(case_base("\"by\": \"diagnosis\""), new_cases(), "{\"rows\": 0}");
  assert_contains(page, "Proposed diagnosis: <b>well</b>");
}

/* A line with noise. Row 3 is far off it, and row 4 has no response. */
static odx_table* influence_of(size_t count, const char* cutoff) {
  double* x = normal_cells(count);
  double* y = normal_cells(count);
  for (size_t row = 0; row < count; ++row) y[row] += 3 * x[row];
  x[3] = 4;
  y[3] = -500;
  y[4] = NAN;
  odx_table* table = new_table(count);
  assert_ok(odx_table_add_reals(context, table, "x", x));
  assert_ok(odx_table_add_reals(context, table, "y", y));
  if (count <= rows) add_text(table, "patient", numbered_ids(count));
  odx_table* result = NULL;
  const char* id = count <= rows ? "\"patient\"" : "null";
  assert_ok(odx_influence(
      context, table,
      format("{\"response\": \"y\", \"features\": \"x\", \"id\": %s, \"cutoff\": \"%s\"}", id,
             cutoff),
      &result));
  return keep_table(result);
}

static const char* influence_page(const odx_table* result, const char* options) {
  odx_buffer* page = NULL;
  assert_ok(odx_influence_report(context, result, options, &page));
  return page_content(page);
}

static void the_influence_page_has_the_cutoff_that_was_used(void** state) {
  (void)state;
  odx_table* result = influence_of(101, "default");
  const char* page = influence_page(result, NULL);
  assert_contains(page, "The cutoff is 1.");
  assert_contains(page, "<b>1</b> not judged");
  assert_contains(page,
                  format("<tr><th>3</th><td>%.3g</td><td>yes</td>", real_at(result, "cooks_d", 3)));
  /* R: qt(1 - 0.05 / 200, 97) is 3.602. */
  assert_contains(page, "Beyond ±3.6 it flags the row");
  assert_contains(
      page, format("<td data-beyond>%.3g</td><td>3.6</td>", real_at(result, "studentised", 3)));
  assert_contains(influence_page(result, "{\"response\": \"y\", \"features\": \"x\"}"),
                  "The regression of &quot;y&quot; on &quot;x&quot;.");
  /* 4/n, of 100 complete rows. */
  assert_contains(influence_page(influence_of(101, "large"), NULL), "The cutoff is 0.04.");
}

static void the_influence_page_has_only_the_ids_that_it_lists(void** state) {
  (void)state;
  odx_table* result = influence_of(101, "default");
  const char* page = influence_page(result, NULL);
  assert_contains(page, "id-0003-");
  assert_int_equal(occurrences(page, "id-0"), 1);
  const char* const choices[] = {"{\"id\": \"id-0009-\"}", "{\"rows\": 9}"};
  for (size_t i = 0; i < COUNT(choices); ++i) {
    page = influence_page(result, choices[i]);
    assert_contains(page, "id-0009-</bdi>)</th><td>not flagged");
    assert_lacks(page, "<th>3");
  }
}

static void the_influence_page_of_many_rows_is_small_and_keeps_the_peak(void** state) {
  (void)state;
  const char* page = influence_page(influence_of(40000, "default"), NULL);
  assert_true(strlen(page) < 50000);
  assert_contains(page, "the largest of 100 rows");
  assert_contains(page, "<tr><th>3</th>");
}

static void the_influence_page_refuses_other_tables_and_absent_rows(void** state) {
  (void)state;
  odx_buffer* page = NULL;
  assert_refused(odx_influence_report(context, new_cases(), NULL, &page), ODX_ERROR_DATA,
                 "the result of odx_influence");
  odx_table* result = influence_of(101, "default");
  assert_refused(odx_influence_report(context, result, "{\"rows\": 101}", &page), ODX_ERROR_OPTION,
                 "no row 101");
}

static void precedents_show_the_columns_that_made_the_match(void** state) {
  (void)state;
  double* cells = normal_cells(600);
  const char** outcomes = same_labels(100, "low");
  for (size_t i = 0; i < 100; ++i) {
    if (cells[6 * i + 5] > 0) outcomes[i] = "high";
  }
  odx_table* past = table_of_reals(100, 6, cells);
  add_text(past, "y", outcomes);
  const double odd_but_for_x6[] = {3, 3, 3, 3, 3, 0.5};
  const char* page = must_report(must_fit(past, "{\"outcome\": \"y\"}"),
                                 table_of_reals(1, 6, odd_but_for_x6), "{\"precedents\": true}");
  const char* table = strstr(page, "The most similar rows");
  assert_non_null(table);
  assert_contains(table, "x6");
}

static void a_place_at_the_fit_is_not_called_a_row(void** state) {
  (void)state;
  const odx_model* model = must_fit(table_of_reals(30, 2, normal_cells(60)), NULL);
  assert_contains(must_report(model, NULL, "{\"rows\": 7}"), "<h3>Row 7<");
  assert_contains(must_report(model, NULL, "{\"rows\": 7, \"keys\": false}"),
                  "<h3>Place 7 at the fit (not a rowid)<");
}

/* Under "db" a row is flagged when its score passes the radius. */
static void the_page_has_the_score_at_which_flags_begin(void** state) {
  (void)state;
  double* cells = normal_cells(100);
  cells[0] = 40;
  const odx_model* model =
      must_fit(table_of_reals(100, 1, cells),
               "{\"method\": \"db\", \"k\": 3, \"radius\": 4.6, \"scale\": \"none\"}");
  assert_contains(must_report(model, NULL, NULL), "data-score='4.6'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(every_new_case_is_shown_and_the_declined_come_first),
      TEST(a_declined_case_has_the_verbs_reason_and_no_reassurance),
      TEST(hundreds_of_declined_cases_do_not_crowd_out_the_proposals),
      TEST(a_proposal_that_is_often_wrong_is_called_weak),
      TEST(precedents_and_rare_outcomes_are_named_only_on_request),
      TEST(precedents_show_the_columns_that_made_the_match),
      TEST(a_place_at_the_fit_is_not_called_a_row),
      TEST(the_page_has_the_score_at_which_flags_begin),
      TEST(a_tied_vote_of_few_patients_is_withheld),
      TEST(a_stored_case_shows_its_recorded_outcome_beside_the_proposal),
      TEST(a_case_base_grouped_by_its_outcome_still_proposes),
      TEST(the_influence_page_has_the_cutoff_that_was_used),
      TEST(the_influence_page_has_only_the_ids_that_it_lists),
      TEST(the_influence_page_of_many_rows_is_small_and_keeps_the_peak),
      TEST(the_influence_page_refuses_other_tables_and_absent_rows),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
