/* Numbers and dates that are stored as text. The right values are read off the cells by hand. */
#include "support/columns.h"

#define KNN "{\"method\": \"knn\"}"
#define BOTH "{\"method\": \"knn\", \"features\": [\"lab\", \"v\"]}"

typedef struct Values {
  const double* values;
  size_t count;
} Values;
#define VALUES(...) ((Values){(double[]){__VA_ARGS__}, COUNT(((double[]){__VA_ARGS__}))})

static void assert_reads(const char* cells, const char* options, Values expected) {
  const odx_table* table = lab_table_with(cells);
  assert_int_equal(odx_table_row_count(table), expected.count);
  const odx_model* model = must_fit(table, options);
  assert_string_equal(role_of(model, "v"), "numeric");
  for (size_t row = 0; row < expected.count; ++row) {
    const double value = value_read(model, NULL, row, "v");
    if (isnan(expected.values[row])) {
      assert_true(isnan(value));
    } else {
      assert_close(value, expected.values[row], 1e-9);
    }
  }
}

static void blanks_around_a_number_are_dropped(void** state) {
  (void)state;
  assert_reads(" 1.5|\t43|2\r|\u00A07\u00A0|\uFEFF8", KNN, VALUES(1.5, 43, 2, 7, 8));
}

static void signs_and_exponents_are_read(void** state) {
  (void)state;
  assert_reads("\u22122.5|+3|1e3|2.5E-1|.5|-4.", KNN, VALUES(-2.5, 3, 1000, 0.25, 0.5, -4));
}

static void words_for_missing_are_missing_without_a_note(void** state) {
  (void)state;
  const char* cells = "1.5||NA|N/A|NULL|NaN|\t?|#N/A|#DIV/0!|null|2.5|4";
  assert_reads(cells, KNN, VALUES(1.5, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 2.5, 4));
  must_fit(lab_table_with(cells), KNN);
  assert_false(has_note("Text among numbers"));
}

static void one_cell_that_tells_settles_a_columns_commas(void** state) {
  (void)state;
  assert_reads("4,7|1,234|5|1.234,5", KNN, VALUES(4.7, 1.234, 5, 1234.5));
  assert_reads("4.7|1,234|5|1,234,567", KNN, VALUES(4.7, 1234, 5, 1234567));
  assert_reads("0,125|1,234|5", KNN, VALUES(0.125, 1.234, 5));
  assert_reads("1 234|12'500|7\u202F800,5", KNN, VALUES(1234, 12500, 7800.5));
  assert_reads("1.020|1.005|1.015", KNN, VALUES(1.02, 1.005, 1.015));
}

static void commas_that_could_be_either_mark_need_the_option(void** state) {
  (void)state;
  const char* cells = "950|1,234|7,800";
  assert_refused(try_fit(lab_table_with(cells), KNN), ODX_ERROR_DATA,
                 "row 1 of \"v\" is \"1,234\", where the comma could be a decimal mark or a");
  assert_reads(cells, "{\"method\": \"knn\", \"decimal\": \".\"}", VALUES(950, 1234, 7800));
  assert_reads(cells, "{\"method\": \"knn\", \"decimal\": \",\"}", VALUES(950, 1.234, 7.8));
  must_fit(lab_table_with(cells), "{\"features\": \"lab\"}");
}

static void the_decimal_mark_is_frozen_for_new_rows(void** state) {
  (void)state;
  const odx_model* commas = reloaded(must_fit(lab_table_with("4,7|5,1|3,9"), KNN));
  assert_close(value_read(commas, lab_table_with("1,234"), 0, "v"), 1.234, 0);
  assert_close(value_read(commas, lab_table_with("1,234|1,234.5"), 0, "v"), 1.234, 0);
  assert_close(value_read(commas, lab_table_with("4.7"), 0, "v"), 4.7, 0);

  const odx_model* points = must_fit(lab_table_with("4.7|5.1|3.9"), KNN);
  assert_close(value_read(points, lab_table_with("4,7"), 0, "v"), 4.7, 0);
  assert_refused(try_verb(odx_score, points, lab_table_with("1,234|4,7"), NULL), ODX_ERROR_DATA,
                 "thousands");
}

static void a_limit_counts_as_its_number_with_a_note(void** state) {
  (void)state;
  const char* cells = "<0.5|> 90|\u22642|>=7|3.5";
  assert_reads(cells, KNN, VALUES(0.5, 90, 2, 7, 3.5));
  must_fit(lab_table_with(cells), KNN);
  assert_true(has_note("count as their limit: 4 cells in \"v\""));
  must(odx_score, must_fit(lab_table_with("1.5|2|4"), KNN), lab_table_with("<1"), NULL);
  assert_true(has_note("count as their limit in \"v\""));
  assert_string_equal(note_of(must_fit(lab_table_with("< 50|>= 50|< 50"), KNN), "v"),
                      "2 categories");
}

static void a_unit_that_the_column_shares_is_dropped(void** state) {
  (void)state;
  assert_reads("45%|50.5 %|47", KNN, VALUES(45, 50.5, 47));
  assert_reads("$12.50|$1,300.00|-$4", KNN, VALUES(12.5, 1300, -4));
  assert_reads("70 kg|81kg|64 KG|90 kg|154 lb", KNN, VALUES(70, 81, 64, 90, NAN));
}

static void a_stray_word_is_missing_and_noted(void** state) {
  (void)state;
  const char* cells = "4.1|4.2|haemolysed|4.4|0x1F|4.6|4.7|4.8";
  assert_reads(cells, KNN, VALUES(4.1, 4.2, NAN, 4.4, NAN, 4.6, 4.7, 4.8));
  const odx_model* model = must_fit(lab_table_with(cells), KNN);
  assert_true(has_note("2 cells in \"v\" (\"0x1F\", \"haemolysed\")"));
  assert_contains(text_at(must(odx_score, model, NULL, NULL), "note", 2), "\"haemolysed\"");
  const odx_table* scores = must(odx_score, model, lab_table_with("4.3|clotted"), NULL);
  assert_string_equal(text_at(scores, "note", 0), "");
  assert_contains(text_at(scores, "note", 1), "\"v\" is \"clotted\", which is not a number");
}

static const char* often_pending(size_t row) {
  return row % 2 == 0 ? "pending" : format("%zu.5", row);
}
static const char* in_two_units(size_t row) {
  return format("%zu %s", 50 + row % 70, row % 3 == 0 ? "lb" : "kg");
}

static void many_words_never_turn_numbers_into_categories(void** state) {
  (void)state;
  odx_table* table = lab_table(600);
  add_text_by(table, "crp", often_pending);
  add_text_by(table, "weight", in_two_units);
  const odx_model* model = must_fit(table, KNN);
  assert_true(has_note("Too much of \"weight\" is text, or in other units"));
  assert_string_equal(role_of(model, "crp"), "numeric");
  assert_string_equal(role_of(model, "weight"), "ignored");
  assert_refused(try_fit(table, "{\"features\": \"weight\"}"), ODX_ERROR_DATA, "say in types");
}

static double infinite_in_row_3(size_t row) { return row == 3 ? -INFINITY : (double)row / 2; }

static void infinity_is_an_error_that_names_the_cell(void** state) {
  (void)state;
  const char* words = "row 3 of \"v\" is infinite";
  assert_refused(try_fit(lab_table_with("1|2|4|Inf"), KNN), ODX_ERROR_DATA, words);
  assert_refused(try_fit(lab_table_with("1|2|4|1e999"), KNN), ODX_ERROR_DATA, words);
  assert_refused(try_fit(lab_table_with("1|2|4|1e200"), KNN), ODX_ERROR_LIMIT, "row 3 of \"v\"");
  odx_table* typed = lab_table(4);
  add_reals_by(typed, "v", infinite_in_row_3);
  assert_refused(try_fit(typed, KNN), ODX_ERROR_DATA, words);
  const odx_model* model = must_fit(lab_table_with("1|2|4|9"), KNN);
  assert_ok(odx_table_set_keys(context, typed, (int64_t[]){11, 12, 13, 17}));
  assert_refused(try_verb(odx_score, model, typed, NULL), ODX_ERROR_DATA, "row 17 of \"v\"");
}

static void text_that_is_not_utf8_is_an_error_only_where_it_is_used(void** state) {
  (void)state;
  const odx_table* table = lab_table_with("a|b|caf\xE9|a");
  assert_refused(try_fit(table, KNN), ODX_ERROR_DATA, "row 2 of \"v\" is not UTF-8");
  assert_refused(try_fit(table, "{\"id\": \"v\"}"), ODX_ERROR_DATA, "row 2 of \"v\" is not UTF-8");
  must_fit(table, "{\"features\": \"lab\"}");
  must_fit(lab_table_with("1|2|3|5|8|\xE9"), KNN);
  assert_true(has_note("\"\uFFFD\""));
}

/* 2024-01-31 is day 19753: as.numeric(as.Date("2024-01-31")) in R. */
static void a_date_named_as_a_feature_becomes_days(void** state) {
  (void)state;
  const Values days = VALUES(19753, 19754, 19782.5);
  assert_reads("2024-01-31|2024/02/01|2024-02-29T13:00:00+01:00", BOTH, days);
  assert_reads("31/01/2024|01/02/2024|29.2.24 12:00", BOTH, days);
  assert_reads("1/31/2024|02/01/2024|2/29/2024 12:00 PM", BOTH, days);
  assert_reads("31-Jan-2024|February 1, 2024|29FEB2024:12:00:00", BOTH, days);
  assert_reads("20240131|20240201", BOTH, VALUES(19753, 19754));
  assert_reads("06:30|2:15 pm", BOTH, VALUES(6.5, 14.25));
}

static void day_and_month_in_doubt_are_an_error(void** state) {
  (void)state;
  const odx_table* table = lab_table_with("01/02/2024|03/04/2024|05/05/2024");
  assert_refused(try_fit(table, BOTH), ODX_ERROR_DATA, "day or the month first");
  assert_contains(note_of(must_fit(table, KNN), "v"), "dates");
}

static void a_number_among_texts_is_read_by_no_decimal_mark(void** state) {
  (void)state;
  const double numbers[] = {NAN, NAN, NAN, 1.125, NAN, NAN, 4, 5};
  const char* const texts[] = {"1,5", "2,25", "1.125", "unread", NULL, "3,5", NULL, NULL};
  odx_table* table = lab_table(8);
  assert_int_equal(odx_table_add_mixed(context, table, "v", numbers, texts), ODX_OK);
  const odx_model* model = must_fit(table, "{\"method\": \"knn\", \"k\": 1, \"decimal\": \",\"}");
  assert_true(value_read(model, NULL, 2, "v") == 1125);
  assert_true(value_read(model, NULL, 3, "v") == 1.125);
  assert_true(value_read(model, table, 3, "v") == 1.125);
  assert_true(isnan(value_read(model, table, 4, "v")));
}

static void an_ids_key_drops_blanks_and_keeps_zeros(void** state) {
  (void)state;
  const char* const ids_and_keys[][2] = {{" P7\u00A0", "P7"}, {"007", "007"}, {"NA", ""}};
  for (size_t i = 0; i < 3; ++i) {
    odx_buffer* key = NULL;
    assert_int_equal(odx_id_key(context, ids_and_keys[i][0], &key), ODX_OK);
    assert_string_equal(odx_buffer_data(key), ids_and_keys[i][1]);
    odx_buffer_free(key);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(blanks_around_a_number_are_dropped),
      TEST(signs_and_exponents_are_read),
      TEST(words_for_missing_are_missing_without_a_note),
      TEST(one_cell_that_tells_settles_a_columns_commas),
      TEST(commas_that_could_be_either_mark_need_the_option),
      TEST(the_decimal_mark_is_frozen_for_new_rows),
      TEST(a_number_among_texts_is_read_by_no_decimal_mark),
      TEST(an_ids_key_drops_blanks_and_keeps_zeros),
      TEST(a_limit_counts_as_its_number_with_a_note),
      TEST(a_unit_that_the_column_shares_is_dropped),
      TEST(a_stray_word_is_missing_and_noted),
      TEST(many_words_never_turn_numbers_into_categories),
      TEST(infinity_is_an_error_that_names_the_cell),
      TEST(text_that_is_not_utf8_is_an_error_only_where_it_is_used),
      TEST(a_date_named_as_a_feature_becomes_days),
      TEST(day_and_month_in_doubt_are_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
