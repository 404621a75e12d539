/* One table in the forms that hosts and files give it. The clean form's result is the right one. */
#include "support/columns.h"

#define KNN "{\"method\": \"knn\"}"

static const char* const clean =
    "age,hgb,sex,smoker\n61,13.5,male,TRUE\n47,12.1,female,FALSE\n55,,female,FALSE\n"
    "72,14.2,male,\n39,11.8,female,TRUE\n66,15.1,male,FALSE\n58,9.4,female,FALSE\n";
enum { clean_rows = 7 };

static odx_table* typed_table(void) {
  odx_table* table = new_table(clean_rows);
  assert_ok(odx_table_add_integers(context, table, "age", (int64_t[]){61, 47, 55, 72, 39, 66, 58}));
  assert_ok(odx_table_add_reals(context, table, "hgb",
                                (double[]){13.5, 12.1, NAN, 14.2, 11.8, 15.1, 9.4}));
  assert_ok(odx_table_add_coded(context, table, "sex", ODX_TYPE_CATEGORY,
                                (int32_t[]){0, 2, 2, 0, 2, 0, 2},
                                (const char*[]){"male", "unused", "female"}, 3));
  assert_ok(odx_table_add_booleans(context, table, "smoker", (int32_t[]){1, 0, 0, -1, 1, 0, 0}));
  return table;
}

static odx_table* scores_of(const odx_model* model, const odx_table* rows) {
  return must(odx_score, model, rows, NULL);
}

static void typed_columns_and_text_give_the_same_model(void** state) {
  (void)state;
  const odx_model* typed = must_fit(typed_table(), KNN);
  const odx_model* text = must_fit(table_of_text(clean, ','), KNN);
  assert_same_tables(columns_of(typed), columns_of(text));
  assert_same_tables(must(odx_explain, typed, NULL, NULL), must(odx_explain, text, NULL, NULL));
  assert_same_tables(scores_of(typed, table_of_text(clean, ',')), scores_of(typed, NULL));
  assert_same_tables(scores_of(text, typed_table()), scores_of(typed, NULL));
}

static void new_rows_are_matched_by_name_and_label(void** state) {
  (void)state;
  const odx_model* model = reloaded(must_fit(typed_table(), KNN));
  const odx_table* expected =
      scores_of(model, table_of_text("age,hgb,sex,smoker\n50,13,male,TRUE\n", ','));
  const char* forms[] = {"smoker,extra,sex,hgb,age\ntrue,x, MALE ,13.0,50\n",
                         "\uFEFFage, hgb ,sex,smoker\r\n50,13,male,1\r\n"};
  for (size_t i = 0; i < COUNT(forms); ++i) {
    assert_same_tables(scores_of(model, table_of_text(forms[i], ',')), expected);
  }
  assert_refused(
      try_verb(odx_score, model, table_of_text("age,HGB,sex,smoker\n1,2,3,4\n", ','), NULL),
      ODX_ERROR_DATA, "no column \"hgb\", which the model needs as a feature; rename");
}

static odx_table* row_of_one_logical(int32_t value) {
  odx_table* row = lab_table(1);
  assert_ok(odx_table_add_booleans(context, row, "v", &value));
  return row;
}

static void a_readers_guess_at_a_type_does_not_change_a_cell(void** state) {
  (void)state;
  const odx_model* sex = must_fit(lab_table_with("F|M|F|M"), KNN);
  assert_string_equal(label_read(sex, row_of_one_logical(0), 0, "v"), "F");
  assert_contains(text_at(scores_of(sex, lab_table_with("0")), "note", 0), "has not seen");

  const odx_model* flag = must_fit(lab_table_with("0|1|0|0"), KNN);
  assert_close(value_read(flag, row_of_one_logical(1), 0, "v"), 1, 0);
  const odx_table* wordy = lab_table_with("0|1|0|0|1|0|1|0|0|1|T");
  const odx_model* wordy_flag = must_fit(wordy, KNN);
  assert_same_tables(scores_of(wordy_flag, wordy), scores_of(wordy_flag, NULL));
  const odx_model* lab = must_fit(lab_table_with("3.5|4|4.5|5"), KNN);
  assert_true(isnan(value_read(lab, row_of_one_logical(ODX_MISSING_CODE), 0, "v")));
  assert_true(isnan(value_read(lab, row_of_one_logical(0), 0, "v")));

  const odx_model* codes = must_fit(lab_table_with("01|02|10|01"), KNN);
  assert_string_equal(role_of(codes, "v"), "categorical");
  odx_table* row = lab_table(1);
  assert_ok(odx_table_add_reals(context, row, "v", (double[]){2}));
  assert_string_equal(label_read(codes, row, 0, "v"), "02");
}

static void labels_merge_by_case_unless_they_are_short(void** state) {
  (void)state;
  const odx_model* words =
      must_fit(lab_table_with("male| Male|MALE\t|Male|\u00C4rztin|\u00E4rztin"), KNN);
  assert_string_equal(note_of(words, "v"), "2 categories");
  assert_string_equal(label_read(words, NULL, 0, "v"), "Male");
  assert_string_equal(note_of(must_fit(lab_table_with("Aa|AA|aa|Aa"), KNN), "v"), "3 categories");
}

static void labels_merge_however_their_letters_are_encoded(void** state) {
  (void)state;
  const char* cells = "an\u00E9mie|ane\u0301mie|AN\u00C9MIE|\uFF57\uFF45\uFF4C\uFF4C|well|anemie";
  assert_string_equal(note_of(must_fit(lab_table_with(cells), KNN), "v"), "3 categories");
}

static void labels_that_differ_in_punctuation_get_a_note(void** state) {
  (void)state;
  must_fit(lab_table_with("stable|stable.|stable|worse"), KNN);
  assert_true(has_note("\"stable\" and \"stable.\" in \"v\""));
  must_fit(lab_table_with("gram|gram-|gram+|gram"), KNN);
  assert_false(has_note("punctuation"));
}

static int is_taken_for_a_slip(const char* rare, const char* common) {
  const char* cells = rare;
  for (size_t i = 0; i < 20; ++i) cells = format("%s|%s|unsure", cells, common);
  const odx_model* model = must_fit(lab_table_with(cells), KNN);
  const int is_noted = has_note(format("\"%s\" for \"%s\" in \"v\"", rare, common));
  assert_string_equal(note_of(model, "v"), "3 categories");
  return is_noted;
}

static void a_rare_short_or_misspelt_label_gets_a_note_and_stays_apart(void** state) {
  (void)state;
  const char* slips[][2] = {{"M", "Male"},        {"pos.", "positive"}, {"Female", "F"}, {"u", "U"},
                            {"Femlae", "Female"}, {"norml", "normal"},  {"n", "no"}};
  const char* others[][2] = {
      {"atypical", "typical"},   {"type A", "type B"}, {"I", "III"},   {"stage II", "stage III"},
      {"stage III", "stage II"}, {"A", "AB"},          {"hsid", "hs"}, {"other", "other race"},
      {"Iraq", "Iran"}};
  for (size_t i = 0; i < COUNT(slips); ++i)
    assert_true(is_taken_for_a_slip(slips[i][0], slips[i][1]));
  for (size_t i = 0; i < COUNT(others); ++i)
    assert_false(is_taken_for_a_slip(others[i][0], others[i][1]));
}

static void the_spelling_of_a_label_does_not_depend_on_row_order(void** state) {
  (void)state;
  assert_same_tables(columns_of(must_fit(lab_table_with("ckd|CKD|well|Well"), KNN)),
                     columns_of(must_fit(lab_table_with("Well|well|CKD|ckd"), KNN)));
}

/* `lines` holds the clean rows in order; `marks` has an x for each other row among them. */
static void assert_like_clean(const char* lines, char separator, const char* marks) {
  const odx_model* reference = must_fit(table_of_text(clean, ','), KNN);
  const odx_table* expected = scores_of(reference, NULL);
  const odx_table* scores = scores_of(must_fit(table_of_text(lines, separator), KNN), NULL);
  size_t row = 0;
  for (size_t line = 0; marks[line] != '\0'; ++line) {
    if (marks[line] == 'x') {
      assert_string_equal(text_at(scores, "status", line), "insufficient_data");
      continue;
    }
    assert_close(real_at(scores, "score", line), real_at(expected, "score", row), 0);
    assert_close(real_at(scores, "p_value", line), real_at(expected, "p_value", row++), 0);
  }
  assert_int_equal(row, clean_rows);
}

static void a_file_from_a_spreadsheet_gives_the_clean_result(void** state) {
  (void)state;
  assert_like_clean(
      "\uFEFFage;hgb;sex;smoker\r\n 61 ;13,5;male;TRUE\r\n47;12,1;Female ;FALSE\r\n;;;\r\n"
      "55;#N/A;female;FALSE\r\n72;14,2;male;\r\n39;11,8;female;TRUE\r\n66;15,1;male;FALSE\r\n"
      "58;9,4;female;FALSE\r\n;;;\r\n",
      ';', "..x.....x");
}

static void a_repeated_header_and_a_totals_row_count_as_blank(void** state) {
  (void)state;
  const char* lines =
      "age,hgb,sex,smoker\n61,13.5,male,TRUE\n47,12.1,female,FALSE\n55,,female,FALSE\n"
      "age,hgb,sex,smoker\n72,14.2,male,\n39,11.8,female,TRUE\n66,15.1,male,FALSE\n"
      "58,9.4,female,FALSE\nTotal,76.1,,\n";
  assert_like_clean(lines, ',', "...x....x");
  const odx_model* model = must_fit(table_of_text(lines, ','), KNN);
  assert_true(has_note("The header is repeated in 1 row, first in row 3"));
  assert_true(has_note("The totals in row 8"));
  const odx_table* scores = scores_of(model, table_of_text(lines, ','));
  assert_true(has_note("The totals in row 8 are read as a case"));
  assert_string_equal(text_at(scores, "status", 3), "insufficient_data");
  assert_contains(text_at(scores, "note", 3), "repeats the header");
}

static void a_last_row_of_sums_is_the_totals_whatever_its_label(void** state) {
  (void)state;
  const char* labels[] = {"Итого", ""};
  for (size_t i = 0; i < COUNT(labels); ++i) {
    const char* lines = "# of beds,b,c,ward\n";
    for (int row = 1; row <= 10; ++row)
      lines = format("%s%d.5,%d,7,w%d\n", lines, row, row * row, row % 2);
    must_fit(table_of_text(format("%s60,385,70,%s\n", lines, labels[i]), ','), KNN);
    assert_true(has_note("The totals in row 10"));
  }
}

static void a_category_called_total_is_no_totals_row(void** state) {
  (void)state;
  const odx_model* model = must_fit(lab_table_with("partial|partial|total|partial|partial"), KNN);
  assert_string_equal(label_read(model, NULL, 2, "v"), "total");
}

static void a_fault_of_the_hosts_reader_is_named(void** state) {
  (void)state;
  const char* faults[][2] = {
      {"age;hgb;sex\n61;13;m\n47;12;f\n55;11;f\n", "separated by semicolons"},
      {"age.hgb\n61\t13\n47\t12\n55\t11\n", "separated by tabs"},
      {"Labs.of.May,X,X.1\nage,hgb,sex\n61,13,m\n47,12,f\n", "row 0 seems to be the header"},
      {"# exported in May\n# by the lab\nage\n61\n47\n", "comment that starts with #"},
      {"# exported,in May\nage,hgb\n61,13\n47,12\n", "comment that starts with #"},
      {"sep=,\nage,hgb\n61,13\n", "skip that line"},
      {"age,hgb\r61,13\r47,12\n", "carriage return"},
      {"V1,V2\nage,hgb\n61,13\n47,12\n", "row 0 seems to be the header"},
      {"Labs of May\npatient\nA1\nB2\nC3\nD4\nE5\n", "a title above the header"}};
  const odx_model* model = must_fit(typed_table(), KNN);
  for (size_t i = 0; i < COUNT(faults); ++i) {
    assert_refused(try_fit(table_of_text(faults[i][0], ','), KNN), ODX_ERROR_DATA, faults[i][1]);
  }
  assert_refused(try_verb(odx_score, model, table_of_text(faults[0][0], ','), NULL), ODX_ERROR_DATA,
                 faults[0][1]);
  must_fit(table_of_text("X61,X13.5,male\n47,12.1,female\n55,14,male\n72,11,male\n", ','), KNN);
  assert_true(has_note("no header"));
  must_fit(table_of_text("X1,X2,X3\n1,2,2\n2,1,3\n3,3,1\n1,1,1\n", ','), KNN);
  assert_false(has_note("no header"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(typed_columns_and_text_give_the_same_model),
      TEST(new_rows_are_matched_by_name_and_label),
      TEST(a_readers_guess_at_a_type_does_not_change_a_cell),
      TEST(labels_merge_by_case_unless_they_are_short),
      TEST(labels_merge_however_their_letters_are_encoded),
      TEST(labels_that_differ_in_punctuation_get_a_note),
      TEST(a_rare_short_or_misspelt_label_gets_a_note_and_stays_apart),
      TEST(the_spelling_of_a_label_does_not_depend_on_row_order),
      TEST(a_file_from_a_spreadsheet_gives_the_clean_result),
      TEST(a_repeated_header_and_a_totals_row_count_as_blank),
      TEST(a_last_row_of_sums_is_the_totals_whatever_its_label),
      TEST(a_category_called_total_is_no_totals_row),
      TEST(a_fault_of_the_hosts_reader_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
