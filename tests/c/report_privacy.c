/* A page holds nothing of the patients that it does not show. Where a test looks for a secret's
 * absence, it also shows that the secret is there to be found. */
#include "support/page.h"

enum { rows = 300 };

static odx_table* patients(const char** ids, const char** hgb) {
  odx_table* table = new_table(rows);
  add_text(table, "patient", ids);
  add_text(table, "hgb", hgb);
  return table;
}

static odx_model* knn_model(const odx_table* table, int k) {
  return must_fit(
      table,
      format("{\"id\": \"patient\", \"method\": \"knn\", \"scale\": \"none\", \"k\": %d}", k));
}

static void only_the_ids_of_the_rows_shown_are_there(void** state) {
  (void)state;
  const char** hgb = measurements(rows, 14);
  hgb[7] = "140";
  hgb[8] = "777.25";
  odx_table* table = patients(numbered_ids(rows), hgb);
  const char* const methods[] = {"{\"id\": \"patient\"}",
                                 "{\"id\": \"patient\", \"method\": \"lof\"}"};
  for (size_t i = 0; i < COUNT(methods); ++i) {
    odx_model* model = must_fit(table, methods[i]);
    const char* page = must_report(model, NULL, NULL);
    assert_int_equal(patients_on(page), count_flags(must(odx_score, model, NULL, NULL), 0, rows));
    assert_contains(page, "777.25");
    for (int as_new = 0; as_new < 2; ++as_new) {
      page = must_report(model, as_new ? table : NULL, "{\"id\": \"id-0007-\"}");
      assert_int_equal(patients_on(page), 1);
      assert_lacks(page, "777");
      assert_lacks(page, "Spread of scores");
    }
    page = must_report(model, NULL, "{\"id\": \"id-0007-\", \"precedents\": true}");
    assert_true(patients_on(page) > 5);
    assert_contains(page, "also holds data of other patients");
  }
}

/* The page of row 0, which is far from all, when its nearest rows have this value. */
static const char* page_beside(const char* value, int visits, int k, const char* options) {
  seed_random(1);
  const char** ids = numbered_ids(rows);
  const char** hgb = measurements(rows, 14);
  hgb[0] = "9000";
  for (int row = 1; row <= visits; ++row) {
    ids[row] = "regular";
    hgb[row] = value;
  }
  return must_report(knn_model(patients(ids, hgb), k), NULL, options);
}

static void a_page_does_not_change_with_the_value_of_one_of_few_neighbours(void** state) {
  (void)state;
  for (int k = 1; k < 5; ++k) {
    const char* page = page_beside("61", 1, k, "{\"rows\": 0}");
    assert_contains(page, "<td>9000</td><td>withheld</td><td>extreme</td>");
    assert_string_equal(page, page_beside("83", 1, k, "{\"rows\": 0}"));
  }
  assert_lacks(page_beside("17", 1, 5, "{\"rows\": 0}"), "withheld");
  /* A wild neighbour has no part in the expected value, which leaves four patients. */
  assert_contains(page_beside("61", 1, 5, "{\"rows\": 0}"), "<td>withheld</td>");
  assert_contains(page_beside("61", 1, 1, "{\"rows\": 0, \"precedents\": true}"),
                  "<td>9000</td><td>61</td>");
}

/* Twelve visits fill the five places, and hold the 97.5% quantile of 300 rows. */
static void the_visits_of_one_patient_count_once(void** state) {
  (void)state;
  const char* page = page_beside("61", 12, 5, "{\"rows\": 0}");
  assert_contains(page, "hgb is 9000.");
  assert_lacks(page, "61");
  assert_contains(page_beside("61", 12, 5, "{\"rows\": 0, \"precedents\": true}"), " and 61");
}

static void a_small_table_gives_no_range(void** state) {
  (void)state;
  odx_table* table = new_table(30);
  const char** hgb = measurements(30, 14);
  hgb[0] = "9000";
  add_text(table, "hgb", hgb);
  odx_model* model = must_fit(table, NULL);
  assert_lacks(must_report(model, NULL, "{\"rows\": 0}"), "lie between");
  assert_contains(must_report(model, NULL, "{\"rows\": 0, \"precedents\": true}"), "lie between");
}

/* Of the five rows nearest to row 0, three have the rare label. */
static void a_category_of_few_patients_is_never_the_expected_one(void** state) {
  (void)state;
  const char** hgb = measurements(rows, 14);
  const char** job = same_labels(rows, "clerk");
  for (int row = 0; row < 6; ++row) hgb[row] = format("%d", 900 + row);
  job[1] = job[2] = job[3] = "astronaut";
  odx_table* table = patients(numbered_ids(rows), hgb);
  add_text(table, "job", job);
  odx_model* model = knn_model(table, 5);
  const char* page = must_report(model, NULL, "{\"rows\": 0}");
  assert_lacks(page, "astronaut");
  /* Nor can its share of the score be had by subtraction. */
  assert_lacks(page, "%</td>");
  assert_contains(must_report(model, NULL, "{\"rows\": 0, \"precedents\": true}"),
                  "<td>clerk</td><td>astronaut</td>");
}

static void stray_text_is_counted_and_not_quoted(void** state) {
  (void)state;
  const char** hgb = measurements(rows, 14);
  hgb[5] = "see spouse";
  odx_table* table = patients(numbered_ids(rows), hgb);
  add_text(table, "ward", same_labels(rows, "isolation"));
  odx_model* model = must_fit(table, "{\"id\": \"patient\"}");
  assert_true(has_note("see spouse"));
  odx_table* batch = table_of_text("hgb,ward\nsee spouse,north", ',');
  const char* page = must_report(model, batch, "{\"rows\": 0}");
  assert_contains(page, "1 cell in &quot;hgb&quot;");
  assert_contains(page, "Text in place of a number counts as missing in &quot;hgb&quot;");
  assert_contains(page, "this row has another, in &quot;ward&quot;");
  assert_lacks(page, "spouse");
  assert_lacks(page, "isolation");
}

static void stray_text_is_counted_in_every_column_of_a_row(void** state) {
  (void)state;
  odx_table* table = patients(numbered_ids(rows), measurements(rows, 14));
  const char* names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "last"};
  for (size_t j = 0; j < 9; ++j) add_text(table, names[j], measurements(rows, 20));
  odx_table* batch = table_of_text(
      "hgb,a,b,c,d,e,f,g,h,last\n"
      "14,20,20,20,20,20,20,20,20,clotted\n"
      "hgb,a,b,c,d,e,f,g,h,last\n"
      "14,clotted,clotted,clotted,clotted,clotted,clotted,clotted,clotted,clotted",
      ',');
  odx_model* model = knn_model(table, 5);
  const char* page = must_report(model, batch, NULL);
  assert_contains(page, "Not checked in a: 1 cell ");
  assert_contains(page, "Not checked in last: 2 cells ");
  page = must_report(model, batch, "{\"rows\": 2}");
  assert_contains(page, "Not checked in last: 1 cell ");
  assert_contains(page, "The row has more such cells.");
  assert_lacks(page, "clotted");
}

static void a_card_tells_what_each_cell_is_whatever_it_holds(void** state) {
  (void)state;
  odx_table* table = patients(numbered_ids(rows), measurements(rows, 14));
  const char** seen = same_labels(rows, "2018-03-09");
  for (size_t row = 0; row < rows; row += 2) seen[row] = "2018-04-21";
  add_text(table, "seen", seen);
  add_text(table, "urea", measurements(rows, 20));
  odx_model* model = must_fit(table, "{\"features\": [\"hgb\", \"seen\", \"urea\"]}");
  odx_table* batch = table_of_text("hgb,seen,urea\nno; \"urea\" is \"high\",2018-03,20", ',');
  const char* page = must_report(model, batch, "{\"rows\": 0}");
  assert_contains(page, "counts as missing in &quot;hgb&quot;.");
  assert_contains(page, "middle of its year or month in &quot;seen&quot;.");
  assert_int_equal(occurrences(page, "Not checked in"), 1);
}

static void the_spread_of_scores_does_not_show_the_highest(void** state) {
  (void)state;
  const char* pages[2];
  for (int i = 0; i < 2; ++i) {
    seed_random(1);
    const char** hgb = measurements(rows, 14);
    hgb[0] = "1e9";
    hgb[1] = i == 0 ? "500" : "700";
    pages[i] = must_report(knn_model(patients(numbered_ids(rows), hgb), 1), NULL, "{\"top\": 1}");
  }
  assert_contains(pages[0], " or more</th>");
  assert_string_equal(pages[0], pages[1]);
}

static void other_subgroups_are_not_named(void** state) {
  (void)state;
  const char** ward = same_labels(rows, "north");
  ward[1] = "isolation";
  odx_table* table = patients(numbered_ids(rows), measurements(rows, 14));
  add_text(table, "ward", ward);
  odx_model* model = must_fit(table, "{\"by\": \"ward\"}");
  assert_lacks(must_report(model, NULL, NULL), "isolation");
  const char* page = must_report(model, NULL, "{\"rows\": 1}");
  assert_contains(page, "isolation");
  assert_contains(page, "its subgroup is unknown or too small");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(only_the_ids_of_the_rows_shown_are_there),
      TEST(a_page_does_not_change_with_the_value_of_one_of_few_neighbours),
      TEST(the_visits_of_one_patient_count_once),
      TEST(a_small_table_gives_no_range),
      TEST(a_category_of_few_patients_is_never_the_expected_one),
      TEST(stray_text_is_counted_and_not_quoted),
      TEST(stray_text_is_counted_in_every_column_of_a_row),
      TEST(a_card_tells_what_each_cell_is_whatever_it_holds),
      TEST(the_spread_of_scores_does_not_show_the_highest),

      TEST(other_subgroups_are_not_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
