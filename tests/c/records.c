/* How a table holds its records is inferred: the patient, the time, and one line for each result.
 * The right answers are the roles with which the tables are made. */
#include <string.h>

#include "support/columns.h"

enum { patients = 40, visits = 5, tests = 4, rows = patients * visits, lines = rows * tests };

static const char* patient_of_row(size_t row) { return format("P%03zu", row / visits); }
static const char* admission_of_row(size_t row) {
  return format("A%zu", row / visits * 10 + row % visits / 3);
}
static const char* doctor_of_row(size_t row) { return format("D%zu", row % 23); }
static const char* own_patient(size_t row) { return format("P%03zu", row); }
static const char* name_of_row(size_t row) {
  return format("Given%c Family", (char)('a' + row / 25));
}
static const char* date_of_row(size_t row) {
  return format("2024-%02zu-%02zu", 1 + 2 * (row % visits), 1 + row / visits % 28);
}
static const char* other_date_of_row(size_t row) {
  return format("2023-%02zu-%02zu", 1 + 2 * (row * 3 % visits), 1 + row / visits % 28);
}
static double day_of_row(size_t row) { return (double)(row % visits * 14); }
static double noise(size_t row) { return (void)row, round(1000 + 100 * normal()) / 10; }

static odx_table* measurements(size_t count) {
  odx_table* table = new_table(count);
  add_reals_by(table, "glucose", noise);
  add_reals_by(table, "chloride", noise);
  return table;
}

static void the_identifier_that_holds_the_others_is_the_patient(void** state) {
  (void)state;
  odx_table* table = measurements(rows);
  add_text_by(table, "admission_id", admission_of_row);
  add_text_by(table, "doctor_id", doctor_of_row);
  add_text_by(table, "customer_id", patient_of_row);
  const odx_model* model = must_fit(table, NULL);
  assert_true(has_note("same \"customer_id\" are one patient's"));
  assert_string_equal(role_of(model, "customer_id"), "id");
  assert_string_equal(role_of(model, "admission_id"), "ignored");
  assert_string_equal(role_of(must_fit(table, "{\"id\": false}"), "customer_id"), "ignored");
  assert_string_equal(role_of(must_fit(table, "{\"features\": \"glucose\"}"), "customer_id"), "id");
}

static void rows_that_are_each_a_patient_get_no_id(void** state) {
  (void)state;
  odx_table* table = measurements(rows);
  add_text_by(table, "patient_id", own_patient);
  add_text_by(table, "household_id", patient_of_row);
  const odx_model* model = must_fit(table, NULL);
  assert_string_equal(role_of(model, "patient_id"), "ignored");
  assert_string_equal(role_of(model, "household_id"), "ignored");
}

static void names_are_never_the_id_nor_a_feature(void** state) {
  (void)state;
  odx_table* table = measurements(rows);
  add_text_by(table, "patient", name_of_row);
  const odx_model* model = must_fit(table, NULL);
  assert_true(has_note("If rows share a patient, give id"));
  assert_contains(note_of(model, "patient"), "people's names");
}

static void two_columns_of_patients_that_disagree_are_an_error(void** state) {
  (void)state;
  odx_table* table = measurements(rows);
  add_text_by(table, "patient_id", patient_of_row);
  add_text_by(table, "mrn", doctor_of_row);
  assert_refused(try_fit(table, NULL), ODX_ERROR_DATA, "\"patient_id\" and \"mrn\" could each");
}

static void the_time_is_the_column_that_orders_a_patients_rows(void** state) {
  (void)state;
  odx_table* table = measurements(rows);
  add_text_by(table, "patient", patient_of_row);
  add_reals_by(table, "study_day", day_of_row);
  assert_string_equal(role_of(must_fit(table, NULL), "study_day"), "time");
  assert_string_equal(role_of(must_fit(table, "{\"time\": false}"), "study_day"), "numeric");
  assert_string_equal(role_of(must_fit(table, "{\"method\": \"knn\"}"), "study_day"), "numeric");
  add_text_by(table, "seen", date_of_row);
  assert_string_equal(role_of(must_fit(table, NULL), "seen"), "time");
  add_text_by(table, "referred", other_date_of_row);
  must_fit(table, NULL);
  assert_true(has_note("\"seen\" and \"referred\" could each be their time"));
}

static double childs_age(size_t row) { return row == 7 ? 99 : (double)(3 + row % visits * 2); }
static double childs_height(size_t row) {
  const size_t child = row / visits;
  return 96 + 12 * (double)(row % visits) + 4 * sin((double)child) + 0.3 * normal();
}

static void an_age_that_is_the_time_still_informs_and_is_judged(void** state) {
  (void)state;
  odx_table* table = new_table(rows);
  add_text_by(table, "patient", patient_of_row);
  add_reals_by(table, "age", childs_age);
  add_reals_by(table, "height", childs_height);
  const odx_model* model = reloaded(must_fit(table, NULL));
  assert_string_equal(role_of(model, "age"), "time");
  const odx_table* scores = must(odx_score, model, NULL, NULL);
  assert_same_tables(scores, must(odx_score, must_fit(table, "{\"time\": \"age\"}"), NULL, NULL));
  assert_int_equal(flag_at(scores, "outlier", 7), 1);
  const odx_table* first = table_of_text("patient,age,height\nnew,3,143\nother,11,143\n", ',');
  scores = must(odx_score, model, first, NULL);
  assert_int_equal(flag_at(scores, "outlier", 0), 1);
  assert_int_equal(flag_at(scores, "outlier", 1), 0);
}

static void a_new_wide_row_needs_no_time(void** state) {
  (void)state;
  odx_table* table = measurements(rows);
  add_text_by(table, "patient", patient_of_row);
  add_text_by(table, "seen", date_of_row);
  const odx_table* scores = must(odx_score, must_fit(table, NULL), measurements(1), NULL);
  assert_string_equal(text_at(scores, "status", 0), "ok");
}

/* ---- The patient as the unit ---- */

static double age_of_row(size_t row) { return 30 + floor((double)row / visits); }
static double height_of_row(size_t row) { return (double)(150 + row / visits * 17 % 41); }
static const char* toss_of_row(size_t row) {
  seed_random(1000 + row / visits);
  uniform();
  return uniform() < 0.5 ? "yes" : "no";
}

static void a_coin_toss_for_each_patient_cannot_be_predicted(void** state) {
  (void)state;
  odx_table* table = new_table(rows);
  add_text_by(table, "patient", patient_of_row);
  add_reals_by(table, "age", age_of_row);
  add_reals_by(table, "height", height_of_row);
  add_text_by(table, "died", toss_of_row);
  const odx_model* by_row = must_fit(table, "{\"outcome\": \"died\", \"id\": false}");
  assert_true(real_at(must(odx_evaluate, by_row, NULL, NULL), "overall", 0) > 0.9);
  const odx_model* by_patient = must_fit(table, "{\"outcome\": \"died\"}");
  assert_true(real_at(must(odx_evaluate, by_patient, NULL, NULL), "overall", 0) < 0.7);
}

static const char* one_of_ten(size_t row) { return format("P%zu", row / 500); }
static double age_of_ten(size_t row) { return 20 + pow(floor((double)row / 500), 1.9); }
static double hgb_of_row(size_t row) { return 13.5 + 2 * sin((double)(row * row)); }
static const char* state_of_row(size_t row) {
  return hgb_of_row(row) + normal() < 13 ? "anaemic" : "well";
}

/* A runaway weight for age would also tie all of a patient's rows, and make the search slow. */
static void a_column_that_only_parts_a_few_patients_gets_no_great_weight(void** state) {
  (void)state;
  odx_table* table = new_table(5000);
  add_text_by(table, "patient", one_of_ten);
  add_reals_by(table, "age", age_of_ten);
  add_reals_by(table, "hgb", hgb_of_row);
  add_text_by(table, "state", state_of_row);
  const odx_table* columns = columns_of(must_fit(table, "{\"outcome\": \"state\"}"));
  assert_true(real_at(columns, "weight", line_named(columns, "hgb")) > 0.1);
}

static const char* one_of_six(size_t row) { return format("P%04zu", 1 + row % 6); }
static double age_of_six(size_t row) { return (double)(30 + 7 * (row % 6)); }

static void one_patients_page_names_no_other(void** state) {
  (void)state;
  odx_table* table = measurements(rows);
  add_text_by(table, "patient", one_of_six);
  add_reals_by(table, "age", age_of_six);
  odx_buffer* page = NULL;
  assert_ok(odx_report(context, must_fit(table, NULL), NULL, "{\"rows\": 0}", &page));
  const char* html = odx_buffer_data(keep_buffer(page));
  assert_non_null(strstr(html, "P0001"));
  for (size_t other = 1; other < 6; ++other) assert_null(strstr(html, one_of_six(other)));
}

/* ---- One line for each result ---- */

static const char* patient_of_line(size_t line) { return patient_of_row(line / tests); }
static const char* date_of_line(size_t line) { return date_of_row(line / tests); }
static const char* sex_of_line(size_t line) { return line / tests / visits % 2 ? "F" : "M"; }
static double level_of_line(size_t line) {
  static const double levels[tests] = {140, 4.2, 0.9, 250};
  return levels[line % tests];
}
static double result_of_line(size_t line) { return level_of_line(line) * exp(0.05 * normal()); }
static double concept_of_line(size_t line) { return (double)(3000905 + 7919 * (line % tests)); }
static double sequence_of_line(size_t line) {
  return (double)(1 + line % ((size_t)visits * tests));
}

/* The headings are of the patient, the time, the test, the result and the unit; "" for none. */
static odx_table* results(const char* const* headings) {
  odx_table* table = new_table(lines);
  if (*headings[0]) add_text_by(table, headings[0], patient_of_line);
  if (*headings[1]) add_text_by(table, headings[1], date_of_line);
  add_cells(table, headings[2], "sodium|potassium|creatinine|platelets");
  add_reals_by(table, headings[3], result_of_line);
  if (*headings[4]) add_cells(table, headings[4], "mmol/L|mmol/L|mg/dL|10^9/L");
  return table;
}

static const char* const plain[] = {"patient", "date", "test", "value", "unit"};

static void long_tables_are_known_by_their_names_or_by_their_shape(void** state) {
  (void)state;
  static const char* const roles[] = {"id", "time", "test", "result", "unit"};
  static const char* const forms[][5] = {
      {"USUBJID", "LBDTC", "LBTESTCD", "LBSTRESN", "LBSTRESU"},
      {"USUBJID", "ADT", "PARAMCD", "AVAL", ""},
      {"subject.reference", "effectiveDateTime", "code.coding.display", "valueQuantity.value",
       "valueQuantity.unit"},
      {"PATIENT", "DATE", "DESCRIPTION", "VALUE", "UNITS"},
      {"patientunitstayid", "when", "labname", "labresult", "labmeasurenamesystem"},
      {"id", "", "name", "value", ""},
      {"", "", "test", "value", ""},
      {"", "", "kind", "result", ""},
      {"a", "b", "c", "d", ""},
      {"", "", "c", "d", "e"}};
  for (size_t form = 0; form < COUNT(forms); ++form) {
    const odx_model* model = must_fit(results(forms[form]), NULL);
    assert_true(has_note("set names_from to false"));
    for (size_t i = 0; i < COUNT(roles); ++i) {
      if (*forms[form][i]) assert_string_equal(role_of(model, forms[form][i]), roles[i]);
    }
  }
}

static void tests_may_be_numbered(void** state) {
  (void)state;
  odx_table* table = new_table(lines);
  add_reals_by(table, "measurement_concept_id", concept_of_line);
  add_reals_by(table, "value_as_number", result_of_line);
  add_reals_by(table, "range_high", level_of_line);
  const odx_model* model = must_fit(table, NULL);
  assert_string_equal(role_of(model, "measurement_concept_id"), "test");
  assert_string_equal(role_of(model, "range_high"), "ignored");
}

static void only_what_is_constant_within_visits_is_kept(void** state) {
  (void)state;
  odx_table* table = results(plain);
  add_text_by(table, "sex", sex_of_line);
  add_reals_by(table, "position", sequence_of_line);
  add_reals_by(table, "target", level_of_line);
  add_cells(table, "mark", "||H||||L");
  const odx_model* model = must_fit(table, NULL);
  assert_string_equal(role_of(model, "sex"), "categorical");
  assert_contains(note_of(model, "position"), "about the test");
  assert_contains(note_of(model, "target"), "about the test");
  assert_contains(note_of(model, "mark"), "about the test");
}

static void a_specimen_or_a_posture_parts_a_test(void** state) {
  (void)state;
  static const char* const qualifiers[] = {"specimen", "how"};
  for (size_t i = 0; i < COUNT(qualifiers); ++i) {
    odx_table* table = new_table(lines);
    add_text_by(table, "patient", patient_of_line);
    add_text_by(table, "date", date_of_line);
    add_cells(table, "test", "first|first|second|second");
    add_cells(table, qualifiers[i], "one|other");
    add_reals_by(table, "value", result_of_line);
    assert_string_equal(role_of(must_fit(table, NULL), qualifiers[i]), "test");
  }
}

static void options_turn_the_long_shape_off_or_complete_it(void** state) {
  (void)state;
  const odx_table* table = results(plain);
  assert_string_equal(role_of(must_fit(table, "{\"names_from\": false}"), "value"), "numeric");
  assert_string_equal(role_of(must_fit(table, "{\"features\": \"value\"}"), "value"), "numeric");
  assert_string_equal(role_of(must_fit(table, "{\"by\": \"test\"}"), "value"), "numeric");
  assert_string_equal(role_of(must_fit(table, "{\"names_from\": \"test\"}"), "value"), "result");
  assert_string_equal(role_of(must_fit(table, "{\"values_from\": \"value\"}"), "test"), "test");
}

static void two_columns_of_results_are_an_error_that_names_them(void** state) {
  (void)state;
  odx_table* table = results(plain);
  add_reals_by(table, "result", result_of_line);
  assert_refused(try_fit(table, NULL), ODX_ERROR_DATA, "say which with names_from and values_from");
  assert_contains(odx_context_error(context), "\"result\"");
  assert_contains(odx_context_error(context), "\"value\"");
}

static const char* test_of_line(size_t line) {
  static const char* const names[tests] = {"sodium", "potassium", "creatinine", "platelets"};
  return line == lines - 1 ? "viral load" : names[line % tests];
}
static double with_slip(size_t line) { return line == 9 ? 42 : result_of_line(line); }

static void a_lines_card_shows_its_visit_and_nothing_of_other_patients(void** state) {
  (void)state;
  odx_table* table = new_table(lines);
  add_text_by(table, "patient", patient_of_line);
  add_text_by(table, "date", date_of_line);
  add_text_by(table, "test", test_of_line);
  add_reals_by(table, "value", with_slip);
  const odx_model* model = must_fit(table, NULL);
  const odx_table* const tables[] = {NULL, table};
  odx_buffer* page = NULL;
  for (size_t i = 0; i < COUNT(tables); ++i) {
    assert_ok(odx_report(context, model, tables[i], "{\"rows\": 9}", &page));
    const char* html = odx_buffer_data(keep_buffer(page));
    assert_contains(html, "potassium is 42");
    assert_contains(html, "date: 2024-05-01");
    assert_contains(html, "<th>platelets</th>");
    assert_null(strstr(html, "P001"));
    assert_null(strstr(html, "viral load"));
  }
  assert_refused(odx_report(context, model, NULL, "{\"precedents\": true}", &page),
                 ODX_ERROR_OPTION, "one row a visit");
}

static double steady_with_slip(size_t row) {
  const size_t patient = row / visits;
  return row == 7 ? 900 : round(10 * (60 + 2 * (double)patient + normal())) / 10;
}

/* odx_assess judges the rows afresh, and odx_score recalls what the fit found. */
static void the_stored_verdicts_of_history_are_those_of_a_new_look(void** state) {
  (void)state;
  odx_table* wide = measurements(rows);
  add_text_by(wide, "patient", patient_of_row);
  add_text_by(wide, "date", date_of_row);
  add_reals_by(wide, "weight", steady_with_slip);
  odx_table* tall = new_table(lines);
  add_text_by(tall, "patient", patient_of_line);
  add_text_by(tall, "date", date_of_line);
  add_text_by(tall, "test", test_of_line);
  add_reals_by(tall, "value", with_slip);
  const odx_table* const tables[] = {wide, tall};
  const char* const fits[] = {NULL, "{\"contamination\": 0.05}"};
  for (size_t i = 0; i < COUNT(tables) * COUNT(fits); ++i) {
    const odx_model* model = reloaded(must_fit(tables[i / 2], fits[i % 2]));
    const char* const choices[] = {NULL, "{\"rows\": [150, 9, 7]}"};
    for (size_t choice = 0; choice < COUNT(choices); ++choice) {
      odx_table* scores = NULL;
      odx_table* explanations = NULL;
      assert_ok(odx_assess(context, model, NULL, choices[choice], &scores, &explanations));
      keep_table(explanations);
      assert_same_tables(must(odx_score, model, NULL, choices[choice]), keep_table(scores));
      assert_true(count_flags(scores, 0, odx_table_row_count(scores)) > 0);
      assert_true(real_at(scores, "p_same_patient", 0) > 0);
    }
  }
}

static double response_of_row(size_t row) { return 50 + 10 * (double)(row % 4) + 3 * normal(); }

static void groups_of_one_measurement_are_not_tests(void** state) {
  (void)state;
  odx_table* arms = new_table(rows);
  add_cells(arms, "arm", "placebo|low|middle|high");
  add_reals_by(arms, "value", response_of_row);
  assert_string_equal(role_of(must_fit(arms, NULL), "value"), "numeric");

  odx_table* wide = measurements(rows);
  add_cells(wide, "test", "treadmill|bicycle");
  add_reals_by(wide, "result", noise);
  assert_string_equal(role_of(must_fit(wide, NULL), "result"), "numeric");
}

int main(void) {
  const struct CMUnitTest all[] = {
      TEST(the_identifier_that_holds_the_others_is_the_patient),
      TEST(rows_that_are_each_a_patient_get_no_id),
      TEST(names_are_never_the_id_nor_a_feature),
      TEST(two_columns_of_patients_that_disagree_are_an_error),
      TEST(the_time_is_the_column_that_orders_a_patients_rows),
      TEST(an_age_that_is_the_time_still_informs_and_is_judged),
      TEST(a_new_wide_row_needs_no_time),
      TEST(a_coin_toss_for_each_patient_cannot_be_predicted),
      TEST(a_column_that_only_parts_a_few_patients_gets_no_great_weight),
      TEST(one_patients_page_names_no_other),
      TEST(long_tables_are_known_by_their_names_or_by_their_shape),
      TEST(tests_may_be_numbered),
      TEST(only_what_is_constant_within_visits_is_kept),
      TEST(a_specimen_or_a_posture_parts_a_test),
      TEST(options_turn_the_long_shape_off_or_complete_it),
      TEST(two_columns_of_results_are_an_error_that_names_them),
      TEST(a_lines_card_shows_its_visit_and_nothing_of_other_patients),
      TEST(the_stored_verdicts_of_history_are_those_of_a_new_look),
      TEST(groups_of_one_measurement_are_not_tests),
  };
  return cmocka_run_group_tests(all, NULL, NULL);
}
