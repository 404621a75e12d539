/* Cells that hold two numbers. The right values are read off the cells by hand. */
#include <string.h>

#include "support/columns.h"

#define KNN "{\"method\": \"knn\"}"
#define FIRST "v (1st number)"
#define SECOND "v (2nd number)"

static const char* pattern;

/* Row 3 has a wrong first number, and row 5 a wrong second one. */
static const char* pressure(size_t row) {
  const double level = normal();
  const double systolic = row == 3 ? 1200 : round(125 + 10 * level + 8 * normal());
  const double diastolic = row == 5 ? 800 : round(78 + 6 * level + 6 * normal());
  const char* first = strchr(pattern, 'S');
  const char* second = strchr(pattern, 'D');
  return format("%.*s%g%.*s%g%s", (int)(first - pattern), pattern, systolic,
                (int)(second - first - 1), first + 1, diastolic, second + 1);
}

static odx_table* table_with(const char* name, size_t rows, const char* (*cell)(size_t)) {
  odx_table* table = lab_table(rows);
  add_text_by(table, name, cell);
  return table;
}

static odx_table* pressures(void) {
  pattern = "S/D";
  return table_with("v", 200, pressure);
}

static void assert_blames(const odx_table* scores, size_t row, const char* feature) {
  assert_int_equal(flag_at(scores, "outlier", row), 1);
  assert_string_equal(text_at(scores, "feature", row), feature);
}

static void an_error_in_either_number_is_found_whatever_parts_them(void** state) {
  (void)state;
  const char* patterns[] = {"S/D",      "S / D",       "S-D",     "S over D", "SxD",   "S \u00D7 D",
                            "S:D",      "S D",         "S\\D",    "S, D",     "S (D)", "S\u2013D",
                            "S/D mmHg", "S mm x D mm", "S to D",  "S_D",      "S;D",   "SoverD",
                            "(S, D)",   "BP S/D",      "RR: S/D", "S/D (93)", "SwDd"};
  for (size_t i = 0; i < COUNT(patterns); ++i) {
    pattern = patterns[i];
    const odx_model* model = must_fit(table_with("v", 200, pressure), NULL);
    const odx_table* scores = must(odx_score, model, NULL, NULL);
    assert_blames(scores, 3, FIRST);
    assert_blames(scores, 5, SECOND);
    assert_close(value_read(model, NULL, 3, FIRST), 1200, 0);
    assert_close(value_read(model, NULL, 5, SECOND), 800, 0);
  }
}

static void a_stored_model_finds_the_errors_in_new_rows(void** state) {
  (void)state;
  const odx_table* table = pressures();
  const odx_model* model = reloaded(must_fit(table, NULL));
  assert_same_tables(must(odx_score, model, table, NULL), must(odx_score, model, NULL, NULL));
  const odx_table* rows = table_of_text("v,lab\n125/78,100\n12/80,100\n120 over 8,100\n", ',');
  const odx_table* scores = must(odx_score, model, rows, NULL);
  assert_int_equal(flag_at(scores, "outlier", 0), 0);
  assert_blames(scores, 1, FIRST);
  assert_blames(scores, 2, SECOND);
  assert_refused(try_verb(odx_score, model, lab_table(2), NULL), ODX_ERROR_DATA,
                 "no column \"v\",");
}

static void assert_pair(const odx_model* model, const char* cell, double first, double second) {
  const odx_table* row = lab_table_with(cell);
  const double read[] = {value_read(model, row, 0, FIRST), value_read(model, row, 0, SECOND)};
  assert_true(isnan(first) ? isnan(read[0]) : read[0] == first);
  assert_true(isnan(second) ? isnan(read[1]) : read[1] == second);
}

static const char* in_two_spellings(size_t row) {
  return format("%zu/%zu%s", 110 + row % 37, 70 + row % 23, row % 2 ? " mmHg" : " mm Hg");
}

static void each_number_is_read_as_a_cell_of_its_own(void** state) {
  (void)state;
  odx_table* table = pressures();
  const odx_model* model =
      must_fit(table, "{\"method\": \"knn\", \"missing\": {\"v\": [\"0/999\"]}}");
  assert_pair(model, "1,5 x 2,25", 1.5, 2.25);
  assert_pair(model, "-1.25/-0.5", -1.25, -0.5);
  assert_pair(model, ">200/110", 200, 110);
  assert_pair(must_fit(table_with("v", 60, in_two_spellings), KNN), "120/80 mm Hg", 120, 80);
  assert_pair(model, "120/palp", 120, NAN);
  assert_pair(model, "120/", 120, NAN);
  assert_pair(model, "NA/80", NAN, 80);
  assert_pair(model, "12080", 12080, NAN);
  assert_pair(model, "0/80", NAN, 80);
  assert_pair(model, "120/999", 120, NAN);
  const odx_table* scores = must(odx_score, model, lab_table_with("refused"), NULL);
  assert_contains(text_at(scores, "note", 0), "\"refused\", which is not a number");
}

static const char* titre(size_t row) { return format("1:%d", row == 3 ? 6400 : 8 << row % 4); }
static const char* clocklike_titre(size_t row) { return format("1:%d", 10 << row % 3); }

static void titres_are_measurements_and_not_times(void** state) {
  (void)state;
  const odx_model* model = must_fit(table_with("v", 200, titre), NULL);
  assert_blames(must(odx_score, model, NULL, NULL), 3, SECOND);
  assert_blames(must(odx_score, model, table_of_text("lab,v\n99,111:16\n", ','), NULL), 0, FIRST);
  assert_pair(must_fit(table_with("v", 60, clocklike_titre), KNN), "1:40", 1, 40);
}

static const char* with_posture(size_t row) {
  return format("%s %s", pressure(row), row % 3 == 2 ? "standing" : "sitting");
}

static void a_word_after_the_pair_loses_no_number(void** state) {
  (void)state;
  pattern = "S/D";
  const odx_model* model = must_fit(table_with("v", 200, with_posture), NULL);
  assert_string_equal(note_of(model, SECOND), "numbers; from cells that hold two");
  assert_blames(must(odx_score, model, NULL, NULL), 5, SECOND);
  assert_pair(model, "120/80 L", 120, 80);
}

static const char* mostly_negative(size_t row) { return row % 5 < 3 ? "neg" : titre(row); }

static void a_word_among_titres_is_a_result(void** state) {
  (void)state;
  const char* options[] = {NULL, "{\"types\": {\"v\": \"numeric\"}}"};
  for (size_t i = 0; i < COUNT(options); ++i) {
    const odx_table* table = table_with("v", 200, mostly_negative);
    const odx_model* model = reloaded(must_fit(table, options[i]));
    const odx_table* scores = must(odx_score, model, table, NULL);
    assert_blames(scores, 3, SECOND);
    assert_string_equal(label_read(model, table, 0, FIRST), "neg");
    assert_string_equal(text_at(scores, "note", 0), "");
  }
}

static const char* labels[8];
static const char* labels_and_one_more(size_t row) { return labels[row == 0 ? 7 : row % 7]; }

static void recurring_labels_stay_categories_whatever_one_cell_holds(void** state) {
  (void)state;
  const char* columns[][8] = {
      {"0-2", "2-4", "3-5", "5-10", "10-20", "neg", "TNTC", "4-6"},
      {"<18", "18-29", "30-44", "45-59", "60-74", "75-84", "85+", "30-45"},
      {"8140/3", "8500/3", "8070/2", "8010/3", "8520/3", "8041/3", "8070/3", "8141/3"}};
  for (size_t i = 0; i < COUNT(columns); ++i) {
    memcpy(labels, columns[i], sizeof labels);
    const odx_model* model = must_fit(table_with("v", 200, labels_and_one_more), KNN);
    assert_contains(note_of(model, "v"), "8 categories");
  }
}

static const char* clock_time(size_t row) { return format("%zu:%zu", 7 + row % 11, 10 + row % 49); }
static const char* month(size_t row) { return format("%zu-%02zu", 2010 + row % 7, 1 + row % 12); }
static const char* accession(size_t row) { return format("%zu/%zu", 2019 + row % 3, 7 * row); }
static const char* padded_id(size_t row) { return format("%zu-%03zu", 1 + row % 4, row / 2); }
static const char* long_id(size_t row) {
  return format("%zu-%zu", 701 + row % 9, 1001 + row * row % 997);
}
static const char* site_and_number(size_t row) {
  return format("%zu-%zu", 1 + row % 8, 1 + row / 8);
}
static const char* site_and_serial(size_t row) {
  return format("%zu-%zu", 1 + row % 13, 1000 + row * row * 37 % 8999);
}
static const char* month_and_day(size_t row) {
  return format("%zu/%zu", 1 + row % 12, 1 + row % 29);
}
static const char* band(size_t row) {
  return format("%zu-%zu", 20 + row % 6 * 10, 29 + row % 6 * 10);
}
static const char* with_unit(size_t row) { return format("%zu kg/m2", 20 + row % 15); }

static void dates_times_identifiers_bands_and_units_are_no_pairs(void** state) {
  (void)state;
  const struct {
    const char* (*cell)(size_t);
    const char* note;
  } columns[] = {{clock_time, "times"},        {month, "dates"},
                 {accession, "identifier"},    {padded_id, "identifier"},
                 {long_id, "identifier"},      {site_and_number, "identifier"},
                 {band, "6 categories"},       {site_and_serial, "identifier"},
                 {month_and_day, "set aside"}, {with_unit, "without their unit"}};
  for (size_t i = 0; i < COUNT(columns); ++i) {
    assert_contains(note_of(must_fit(table_with("v", 200, columns[i].cell), KNN), "v"),
                    columns[i].note);
  }
}

static void options_name_the_column_or_one_of_its_numbers(void** state) {
  (void)state;
  const odx_table* table = pressures();
  const odx_model* both =
      must_fit(table, "{\"features\": \"v\", \"weights\": {\"v\": 2, \"" SECOND "\": 3}}");
  assert_close(real_at(columns_of(both), "weight", 1), 2, 0);
  assert_close(real_at(columns_of(both), "weight", 2), 3, 0);
  assert_int_equal(
      odx_table_row_count(must(odx_explain, both, NULL, "{\"rows\": 3, \"columns\": \"v\"}")), 2);
  const odx_model* one = must_fit(table, "{\"features\": \"" SECOND "\"}");
  assert_string_equal(role_of(one, FIRST), "ignored");
  assert_close(value_read(one, table, 5, SECOND), 800, 0);
  assert_string_equal(role_of(must_fit(table, "{\"id\": \"v\"}"), "v"), "id");
  assert_string_equal(role_of(must_fit(table, "{\"types\": {\"v\": \"categorical\"}}"), "v"),
                      "categorical");
}

static void a_regression_takes_both_numbers_as_predictors(void** state) {
  (void)state;
  const char* options[] = {"{\"response\": \"y\", \"features\": \"v\"}", "{\"response\": \"y\"}"};
  const char* lines[] = {"v,y\n3.5x4,1.5\n2x7,2\n5x1,4\n6x6,3\n4x2,8\n1x3,5\n",
                         "a,b,y\n3.5,4,1.5\n2,7,2\n5,1,4\n6,6,3\n4,2,8\n1,3,5\n"};
  odx_table* results[2] = {NULL, NULL};
  for (size_t i = 0; i < 2; ++i) {
    assert_ok(odx_influence(context, table_of_text(lines[i], ','), options[i], &results[i]));
    keep_table(results[i]);
  }
  assert_same_tables(results[0], results[1]);
  assert_refused(
      odx_influence(context, table_of_text(lines[0], ','), "{\"response\": \"v\"}", results),
      ODX_ERROR_DATA, "holds two numbers");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(an_error_in_either_number_is_found_whatever_parts_them),
      TEST(a_stored_model_finds_the_errors_in_new_rows),
      TEST(each_number_is_read_as_a_cell_of_its_own),
      TEST(a_word_after_the_pair_loses_no_number),
      TEST(a_word_among_titres_is_a_result),
      TEST(recurring_labels_stay_categories_whatever_one_cell_holds),
      TEST(titres_are_measurements_and_not_times),
      TEST(dates_times_identifiers_bands_and_units_are_no_pairs),
      TEST(options_name_the_column_or_one_of_its_numbers),
      TEST(a_regression_takes_both_numbers_as_predictors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
