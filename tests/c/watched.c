/* Constants and ordered dates: set aside for the user, and still looked at by the cell model. */
#include "support/columns.h"

#define OUT "{\"columns\": \"out\"}"

enum { rows = 60 };

static double dose(size_t row) { return 500 + 0 * (double)row; }
static double admitted(size_t row) { return (double)(18000 + row * 37 % 400); }
static double left(size_t row) { return admitted(row) + (double)(1 + row % 9); }
static double unrelated(size_t row) { return (double)(18000 + row * 151 % 400); }
static const char* ward(size_t row) { return (row < rows / 2) == (row % 7 > 0) ? "a" : "b"; }

static void add_dates_by(odx_table* table, const char* name, double (*cell)(size_t)) {
  double days[rows];
  for (size_t row = 0; row < rows; ++row) days[row] = cell(row);
  assert_ok(odx_table_add_dates(context, table, name, days));
}

static odx_table* stays(void) {
  odx_table* table = lab_table(rows);
  add_reals_by(table, "dose", dose);
  add_dates_by(table, "in", admitted);
  add_dates_by(table, "out", left);
  add_dates_by(table, "other", unrelated);
  return table;
}

static void constants_and_ordered_dates_are_watched(void** state) {
  (void)state;
  const odx_model* fitted = must_fit(stays(), NULL);
  assert_true(has_note("Still watched for dates out of order: \"in\" and \"out\"."));
  const odx_model* model = reloaded(fitted);
  assert_string_equal(note_of(model, "dose"), "set aside: constant; watched for another value");
  assert_string_equal(note_of(model, "other"), "set aside: dates or times");
  assert_string_equal(role_of(model, "in"), "ignored");
  assert_close(real_at(must(odx_explain, model, NULL, OUT), "value", 1), 18039, 0);
  assert_string_equal(note_of(must_fit(stays(), "{\"method\": \"knn\"}"), "dose"),
                      "set aside: constant");
  assert_string_equal(note_of(must_fit(stays(), "{\"features\": \"lab\"}"), "dose"),
                      "set aside: not named in features");
}

static void a_new_table_may_lack_watched_columns(void** state) {
  (void)state;
  const odx_model* model = must_fit(stays(), NULL);
  assert_string_equal(text_at(must(odx_score, model, lab_table(rows), NULL), "status", 0), "ok");
  assert_int_equal(odx_table_row_count(must(odx_check, model, lab_table(rows), NULL)), 0);
  assert_int_equal(odx_table_row_count(must(odx_explain, model, lab_table(rows), NULL)), rows);
}

static void a_doubtful_watched_date_is_missing(void** state) {
  (void)state;
  const odx_model* model = must_fit(stays(), NULL);
  odx_table* batch = lab_table(4);
  add_cells(batch, "out", "2019-05|01/02/2019|soon|2019-05-24");
  add_cells(batch, "dose", "500|500|500|5000000");
  const odx_table* lines = must(odx_explain, model, batch, OUT);
  for (size_t row = 0; row < 3; ++row) assert_true(isnan(real_at(lines, "value", row)));
  assert_close(real_at(lines, "value", 3), 18040, 0);
  assert_contains(text_at(must(odx_score, model, batch, NULL), "note", 3), "unlike the constant");
}

static void watched_columns_alone_are_no_table(void** state) {
  (void)state;
  odx_table* table = new_table(rows);
  add_reals_by(table, "dose", dose);
  add_dates_by(table, "in", admitted);
  add_dates_by(table, "out", left);
  assert_refused(try_fit(table, NULL), ODX_ERROR_DATA, "no column is left to use");
}

static void a_case_base_ignores_watched_columns(void** state) {
  (void)state;
  const char* classifiers[] = {"distance", "bayes", "regression"};
  odx_table* with = stays();
  odx_table* without = lab_table(rows);
  add_text_by(with, "ward", ward);
  add_text_by(without, "ward", ward);
  for (size_t i = 0; i < COUNT(classifiers); ++i) {
    const char* options = format("{\"outcome\": \"ward\", \"classifier\": \"%s\"}", classifiers[i]);
    assert_same_tables(must(odx_cbr_classify, must_fit(with, options), NULL, NULL),
                       must(odx_cbr_classify, must_fit(without, options), NULL, NULL));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(constants_and_ordered_dates_are_watched), TEST(a_new_table_may_lack_watched_columns),
      TEST(a_doubtful_watched_date_is_missing),      TEST(watched_columns_alone_are_no_table),
      TEST(a_case_base_ignores_watched_columns),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
