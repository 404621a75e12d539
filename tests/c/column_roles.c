/* Which columns a fit uses, and what it says about the others. */
#include "support/columns.h"

#define KNN "{\"method\": \"knn\"}"

/* The note of odx_columns for one column beside a lab. */
static const char* note_for_reals(const char* name, size_t rows, double (*cell)(size_t)) {
  odx_table* table = lab_table(rows);
  add_reals_by(table, name, cell);
  return note_of(must_fit(table, KNN), name[0] == '\0' ? "column 2" : name);
}

static const char* note_for_text(const char* name, size_t rows, const char* (*cell)(size_t)) {
  odx_table* table = lab_table(rows);
  add_text_by(table, name, cell);
  return note_of(must_fit(table, KNN), name);
}

static double shuffled_run(size_t row) { return (double)(5001 + row * 37 % 200); }
static double run_with_gaps(size_t row) { return (double)(3 * row + row % 2); }
static double every_fifth(size_t row) { return floor((double)row / 5) + 1; }
static double from_twenty(size_t row) { return 20 + (double)row; }
static double scattered(size_t row) { return (double)(90 + row * row * 7 % 173); }
static double nine_digits(size_t row) { return (double)(400000000 + row * row * 7919); }

static void counters_and_identifiers_are_set_aside(void** state) {
  (void)state;
  assert_contains(note_for_reals("a", 200, shuffled_run), "a counter");
  assert_contains(note_for_reals("a", 200, run_with_gaps), "a counter");
  assert_contains(note_for_reals("a", 50, nine_digits), "an identifier");
  assert_contains(note_for_reals("X", 8, run_with_gaps), "a counter");
  assert_contains(note_for_reals("", 8, run_with_gaps), "a counter");
  const char* names[] = {"subject_id", "PatientID", "patientid", "MRN", "Record No", "patient"};
  for (size_t i = 0; i < COUNT(names); ++i) {
    assert_contains(note_for_reals(names[i], 100, every_fifth), "an identifier");
  }
}

static void whole_measurements_are_not_counters(void** state) {
  (void)state;
  assert_string_equal(note_for_reals("age", 60, from_twenty), "numbers");
  assert_string_equal(note_for_reals("a", 25, scattered), "numbers");
  const char* names[] = {"uric_acid", "lipid", "num", "number_of_visits", "patient_age", "x"};
  for (size_t i = 0; i < COUNT(names); ++i) {
    assert_string_equal(note_for_reals(names[i], 100, every_fifth), "numbers");
  }
}

static const char* coded_patient(size_t row) { return format("P%04zu", row / 5); }
static const char* two_words(size_t row) {
  return format("A%c B%c", (int)('a' + row % 26), (int)('a' + row / 26));
}
static const char* sentence(size_t row) { return format("seen on ward %zu and doing well", row); }
static const char* one_of_twelve(size_t row) { return format("ward %c", (int)('a' + row % 12)); }

static void names_and_free_text_are_set_aside(void** state) {
  (void)state;
  assert_contains(note_for_text("a", 200, coded_patient), "an identifier");
  assert_contains(note_for_text("a", 200, two_words), "people's names");
  assert_contains(note_for_text("a", 200, sentence), "free text");
  assert_contains(note_for_text("LastName", 200, one_of_twelve), "people's names");
  assert_string_equal(note_for_text("clinic_name", 200, one_of_twelve), "12 categories");
}

static double recent_day(size_t row) { return (double)(19700 + row % 30); }
static double yyyymmdd(size_t row) { return (double)(20240101 + row % 28); }
static const char* iso_date(size_t row) { return format("2024-03-%02zu", 1 + row % 28); }

static void dates_are_set_aside_in_every_form(void** state) {
  (void)state;
  assert_contains(note_for_text("a", 100, iso_date), "dates");
  assert_contains(note_for_reals("a", 100, yyyymmdd), "dates");
  assert_contains(note_for_reals("visit_date", 100, recent_day), "dates");
  assert_contains(note_for_reals("admitted", 100, recent_day), "dates");
  assert_string_equal(note_for_reals("days_of_life", 100, recent_day), "numbers");
  odx_table* table = lab_table(3);
  assert_ok(odx_table_add_dates(context, table, "a", (double[]){1, 5, 7}));
  assert_contains(note_of(must_fit(table, KNN), "a"), "dates");
}

static double seven(size_t row) { return row % 9 == 0 ? NAN : 7; }
static double nothing(size_t row) { return (double)row * NAN; }
static double three_values(size_t row) { return row < 3 ? (double)row / 4 : NAN; }
static double rare_test(size_t row) { return row % 27 == 0 ? normal() : NAN; }

static void a_rare_test_stays_but_a_stray_column_does_not(void** state) {
  (void)state;
  assert_string_equal(note_for_reals("a", 100, seven), "set aside: constant");
  assert_string_equal(note_for_reals("a", 100, nothing), "set aside: empty");
  assert_string_equal(note_for_reals("a", 2000, three_values), "set aside: nearly empty");
  assert_string_equal(note_for_reals("a", 2000, rare_test), "numbers");
}

static odx_table* table_of_leftovers(void) {
  odx_table* table = new_table(200);
  add_reals_by(table, "record", shuffled_run);
  add_reals_by(table, "site", seven);
  add_reals_by(table, "spare", nothing);
  return table;
}

static void the_error_says_why_nothing_is_left(void** state) {
  (void)state;
  assert_refused(try_fit(table_of_leftovers(), NULL), ODX_ERROR_DATA,
                 "\"record\" (an identifier); \"site\" (constant); \"spare\" (empty)");
}

static void naming_a_column_overrides_all_but_having_no_values(void** state) {
  (void)state;
  const odx_table* table = table_of_leftovers();
  const odx_model* model = must_fit(table, "{\"features\": [\"record\", \"site\"]}");
  assert_string_equal(role_of(model, "record"), "numeric");
  assert_string_equal(role_of(model, "site"), "numeric");
  assert_refused(try_fit(table, "{\"features\": \"spare\"}"), ODX_ERROR_DATA, "has no values");
}

static void a_departure_from_a_constant_column_gets_a_row_note(void** state) {
  (void)state;
  const odx_model* model = reloaded(must_fit(lab_table_with("false|FALSE|False"), KNN));
  const odx_table* scores = must(odx_score, model, lab_table_with("0|TRUE||F"), NULL);
  assert_contains(text_at(scores, "note", 1), "\"v\" is \"TRUE\", unlike the constant value");
  for (size_t row = 0; row < 4; ++row)
    assert_true((*text_at(scores, "note", row) != 0) == (row == 1));
  must(odx_score, model, lab_table(2), NULL);
}

static void an_option_that_would_do_nothing_is_an_error(void** state) {
  (void)state;
  odx_table* table = table_of_leftovers();
  add_reals_by(table, "sodium", scattered);
  add_reals_by(table, "urea", rare_test);
  const char* refusals[][2] = {
      {"{\"id\": \"Record\"}", "did you mean \"record\"?"},
      {"{\"features\": [\"soduim\"]}", "did you mean \"sodium\"?"},
      {"{\"by\": \"ward\"}", "its columns are \"record\", \"site\""},
      {"{\"missing\": {\"zz\": 0}}", "missing names \"zz\""},
      {"{\"weights\": {\"site\": 2}}", "set aside (constant)"},
      {"{\"missing\": {\"record\": 0}}", "set aside (an identifier)"},
      {"{\"features\": \"sodium\", \"types\": {\"urea\": \"numeric\"}}", "not among the features"},
      {"{\"id\": \"record\", \"features\": \"record\"}", "already the id column"},
      {"{\"features\": \"sodium\", \"weights\": {\"sodium\": 0}}", "weights are all 0"},
      {"{\"types\": {\"urea\": \"text\"}}", "categorical"},
      {"{\"features\": []}", "at least one"}};
  for (size_t i = 0; i < COUNT(refusals); ++i) {
    assert_refused(try_fit(table, refusals[i][0]), ODX_ERROR_OPTION, refusals[i][1]);
  }
}

static void missing_codes_match_numbers_by_value_and_labels_as_categories(void** state) {
  (void)state;
  odx_table* table = lab_table_with("0.0|0|200|210|-9|250");
  add_cells(table, "smoker", "yes|no| UNKNOWN|unknown|yes|no");
  const odx_model* model = reloaded(must_fit(
      table, "{\"method\": \"knn\", \"missing\": {\"v\": [0, \"-9\"], \"smoker\": \"Unknown\"}}"));
  const odx_table* columns = columns_of(model);
  assert_int_equal(integer_at(columns, "missing", 1), 3);
  assert_int_equal(integer_at(columns, "missing", 2), 2);
  assert_close(real_at(columns, "typical", 1), 210, 0);
  assert_close(real_at(columns, "low", 1), 200.5, 1e-12); /* 5% of the way from 200 to 210 */
  assert_true(isnan(value_read(model, table, 4, "v")));
}

static double cholesterol(size_t row) { return row % 5 == 0 ? 0 : round(240 + 45 * normal()); }
static double coded_answer(size_t row) {
  return (double)(row % 25 < 2 ? 98 + row % 2 : 1 + row % 5);
}
static double admissions(size_t row) { return row % 3 ? 0 : ceil(-4 * log(uniform())); }
static double cost(size_t row) { return row % 2 ? 0 : round(exp(6 + normal())); }
static double flag(size_t row) { return row % 7 == 0; }
static double saturation(size_t row) { return 99 - floor(-2 * log(uniform())) - 0 * (double)row; }
static double change(size_t row) { return (double)(row % 9) - 1; }

static void a_sentinel_gets_a_note_that_gives_the_option(void** state) {
  (void)state;
  odx_table* table = lab_table(500);
  add_reals_by(table, "chol", cholesterol);
  add_reals_by(table, "pain", coded_answer);
  const odx_model* model = must_fit(table, KNN);
  assert_true(has_note("\"chol\" has 100 values of 0"));
  assert_true(has_note("missing = {\"chol\": [0], \"pain\": [98, 99]}"));
  assert_close(value_read(model, NULL, 0, "chol"), 0, 0);
  must_fit(table, "{\"missing\": {\"chol\": [0], \"pain\": [98, 99]}}");
  assert_false(has_note("missing ="));
  must_fit(table, "{\"missing\": {\"chol\": [], \"pain\": []}}");
  assert_false(has_note("missing ="));
}

static void ordinary_zeros_and_nines_get_no_note(void** state) {
  (void)state;
  double (*const cells[])(size_t) = {admissions, cost, flag, saturation, change};
  for (size_t i = 0; i < COUNT(cells); ++i) {
    assert_string_equal(note_for_reals("a", 500, cells[i]), "numbers");
  }
}

static void columns_with_blank_or_repeated_names_go_by_position(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(table_of_text("hgb,,hgb,\n1.5,2.5,3.5,4.5\n2,3,4,5\n7,8,9,1\n", ','), KNN);
  const odx_table* row = table_of_text("hgb,,extra,,hgb\n11,12,0,14,13\n", ',');
  assert_close(value_read(model, row, 0, "hgb"), 11, 0);
  assert_close(value_read(model, row, 0, "column 2"), 12, 0);
  assert_close(value_read(model, row, 0, "hgb (column 3)"), 13, 0);
  assert_close(value_read(model, row, 0, "column 4"), 14, 0);
}

static void a_repeated_name_keeps_its_order_when_other_columns_move(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(table_of_text("age,hgb,hgb\n1,2.5,3\n2,3,4.5\n7,8,9\n", ','), KNN);
  const odx_table* row = table_of_text("hgb,age,hgb\n11,50,13\n", ',');
  assert_close(value_read(model, row, 0, "hgb"), 11, 0);
}

static void the_widest_table_is_read_in_any_order(void** state) {
  (void)state;
  enum { width = 32768 };
  odx_table* table = new_table(3);
  odx_table* reversed = new_table(3);
  const double* cells = normal_cells((size_t)3 * width);
  for (size_t j = 0; j < width; ++j) {
    const size_t other = width - 1 - j;
    assert_ok(odx_table_add_reals(context, table, format("gene%zu", j), cells + 3 * j));
    assert_ok(odx_table_add_reals(context, reversed, format("gene%zu", other), cells + 3 * other));
  }
  const odx_model* model = must_fit(table, KNN);
  assert_same_tables(must(odx_score, model, reversed, NULL), must(odx_score, model, NULL, NULL));
}

static const char* own_label(size_t row) { return format("code %zu", row); }

static void too_many_categories_are_refused(void** state) {
  (void)state;
  odx_table* table = new_table(100001);
  add_text_by(table, "a", own_label);
  assert_refused(try_fit(table, "{\"features\": \"a\"}"), ODX_ERROR_LIMIT, "100001 categories");
}

static void a_long_table_of_text_keeps_each_cell(void** state) {
  (void)state;
  odx_table* table = lab_table(3000);
  add_text_by(table, "ward", one_of_twelve);
  add_cells(table, "crp", "4.5|<1|7|");
  const odx_model* model = must_fit(table, KNN);
  assert_string_equal(label_read(model, table, 2999, "ward"), "ward l");
  assert_close(value_read(model, NULL, 2998, "crp"), 7, 0);
  assert_int_equal(integer_at(columns_of(model), "missing", 2), 750);
}

static void a_factor_of_many_numbers_gets_a_note(void** state) {
  (void)state;
  enum { rows = 300, levels = 30 };
  int32_t codes[rows];
  const char* labels[levels];
  for (size_t i = 0; i < rows; ++i) codes[i] = (int32_t)(i % levels);
  for (size_t i = 0; i < levels; ++i) labels[i] = format("%zu.5", i);
  odx_table* table = lab_table(rows);
  assert_ok(odx_table_add_coded(context, table, "a", ODX_TYPE_CATEGORY, codes, labels, levels));
  const odx_model* model = must_fit(table, KNN);
  assert_true(has_note("make them numeric in types"));
  assert_string_equal(role_of(model, "a"), "categorical");
  model = must_fit(table, "{\"types\": {\"a\": \"numeric\"}}");
  assert_close(value_read(model, NULL, 32, "a"), 2.5, 0);
}

static const char* ckd_outcome(size_t row) {
  return row % 2 ? "notckd" : row % 10 ? "ckd" : "ckd\t";
}
static const char* cause_of_death(size_t row) {
  return row % 4 ? "NA" : row % 8 ? "heart" : "lung";
}

static void stray_tabs_make_no_class_and_gaps_lose_no_row(void** state) {
  (void)state;
  odx_table* table = lab_table(80);
  add_text_by(table, "class", ckd_outcome);
  add_text_by(table, "chapter", cause_of_death);
  const odx_model* model = must_fit(table, "{\"outcome\": \"class\"}");
  assert_int_equal(odx_table_row_count(must(odx_score, model, NULL, NULL)), 80);
  assert_string_equal(note_of(model, "class"), "named in the options; 2 categories");
}

static void groups_are_the_combinations_of_the_by_columns(void** state) {
  (void)state;
  odx_table* table = lab_table(120);
  add_cells(table, "sex", "Male|female|male|female");
  add_cells(table, "site", "1|1|2|1");
  const odx_model* model = reloaded(must_fit(table, "{\"by\": [\"sex\", \"site\"]}"));
  const odx_table* rows =
      table_of_text("lab,site,sex\n50,2.0,MALE\n50,2,female\n50,3,male\n50,,male\n", ',');
  const odx_table* scores = must(odx_score, model, rows, NULL);
  assert_string_equal(text_at(scores, "status", 0), "ok");
  for (size_t row = 1; row < 4; ++row) {
    assert_string_equal(text_at(scores, "status", row), "insufficient_data");
  }
  assert_refused(try_verb(odx_score, model, lab_table(1), NULL), ODX_ERROR_DATA, "\"sex\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(counters_and_identifiers_are_set_aside),
      TEST(whole_measurements_are_not_counters),
      TEST(names_and_free_text_are_set_aside),
      TEST(dates_are_set_aside_in_every_form),
      TEST(a_rare_test_stays_but_a_stray_column_does_not),
      TEST(the_error_says_why_nothing_is_left),
      TEST(naming_a_column_overrides_all_but_having_no_values),
      TEST(a_departure_from_a_constant_column_gets_a_row_note),
      TEST(an_option_that_would_do_nothing_is_an_error),
      TEST(missing_codes_match_numbers_by_value_and_labels_as_categories),
      TEST(a_sentinel_gets_a_note_that_gives_the_option),
      TEST(ordinary_zeros_and_nines_get_no_note),
      TEST(columns_with_blank_or_repeated_names_go_by_position),
      TEST(a_repeated_name_keeps_its_order_when_other_columns_move),
      TEST(the_widest_table_is_read_in_any_order),
      TEST(too_many_categories_are_refused),
      TEST(a_long_table_of_text_keeps_each_cell),
      TEST(a_factor_of_many_numbers_gets_a_note),
      TEST(stray_tabs_make_no_class_and_gaps_lose_no_row),
      TEST(groups_are_the_combinations_of_the_by_columns),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
