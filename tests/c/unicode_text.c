/* Text that is the same to a reader, though its bytes differ. The right answers are from the
 * Unicode standard and from the languages' own spelling. */
#include "support/columns.h"

#define BOTH "{\"method\": \"knn\", \"features\": [\"lab\", \"v\"]}"

static const odx_table* twelve_rows(const char* name, const char* cells) {
  odx_table* table = lab_table(12);
  add_cells(table, name, cells);
  return table;
}

/* Checks a fit on both spellings, and a fit on each that then reads the other. */
static void assert_categories(const char* a, const char* b, int are_one) {
  const odx_model* model = must_fit(twelve_rows("v", format("%s|%s|other", a, b)), BOTH);
  if (!are_one) assert_string_equal(note_of(model, "v"), "3 categories");
  if (are_one) assert_string_equal(note_of(model, "v"), "2 categories");
  const odx_table* tables[] = {twelve_rows("v", format("%s|other", a)),
                               twelve_rows("v", format("%s|other", b))};
  for (size_t i = 0; i < 2; ++i) {
    const odx_table* scores =
        must(odx_score, reloaded(must_fit(tables[i], BOTH)), tables[1 - i], NULL);
    assert_int_equal(*text_at(scores, "note", 0) == '\0', are_one);
  }
}

static void case_does_not_count_in_any_script(void** state) {
  (void)state;
  assert_categories("άνδρας", "ΆΝΔΡΑΣ", 1);
  assert_categories("άνδρας", "ΑΝΔΡΑΣ", 1);
  assert_categories("mg/dL", "mg/dl", 1);
  assert_categories("HbA1c", "HBA1C", 1);
  assert_categories("nữ giới", "NỮ GIỚI", 1);
  assert_categories("Straße", "STRASSE", 1);
  assert_categories("արական", "ԱՐԱԿԱՆ", 1);
  assert_categories("ґанок", "ҐАНОК", 1);
  assert_categories("Да", "да", 1);
  assert_categories("nữ", "NỮ", 1);
}

static void the_encoding_of_a_letter_does_not_count(void** state) {
  (void)state;
  assert_categories("n\u1EEF", "nu\u031B\u0303", 1);
  assert_categories("b\u1EC7nh", "be\u0302\u0323nh", 1);
  assert_categories("\uB0A8", "\u1102\u1161\u11B7", 1);
  assert_categories("\uFB01brosis", "fibrosis", 1);
  assert_categories("\uFF2D", "M", 1);
  assert_categories("stage \u2161", "Stage II", 1);
  assert_categories("\u00B5g", "\u03BCg", 1);
  assert_categories("kg/m\u00B2", "kg/m2", 1);
  assert_categories("Crohn\u2019s", "Crohn's", 1);
}

static void invisible_characters_do_not_count(void** state) {
  (void)state;
  assert_categories("dia\u00ADbetes", "diabetes", 1);
  assert_categories("\u200EM\u2003", "M", 1);
  assert_categories("type\u00A0two", "type two", 1);
  const odx_model* model = must_fit(lab_table_with("\u202A1.5\u202C|2|\u20073"), BOTH);
  assert_close(value_read(model, NULL, 0, "v"), 1.5, 0);
  assert_close(value_read(model, NULL, 2, "v"), 3, 0);
}

static void digits_of_full_width_are_digits(void** state) {
  (void)state;
  const odx_model* model = must_fit(lab_table_with("６８．９ kg|－２ｋｇ|3 kg"), BOTH);
  assert_close(value_read(model, NULL, 0, "v"), 68.9, 0);
  assert_close(value_read(model, NULL, 1, "v"), -2, 0);
  model = must_fit(lab_table_with("２０２４／０１／３１|2024-02-01|2024-03-01"), BOTH);
  assert_close(value_read(model, NULL, 0, "v"), 19753, 0);
}

static void turkish_capitals_find_their_own_letters(void** state) {
  (void)state;
  assert_categories("kadın", "KADIN", 1);
  assert_categories("iyi", "İYİ", 1);
  assert_categories("Işık", "IŞIK", 1);
  assert_categories("ILLNESS", "illness", 1);
  const odx_model* model = must_fit(twelve_rows("v", "ılık|ılık|ILIK|ilik|ilik|İLİK"), BOTH);
  assert_string_equal(label_read(model, NULL, 2, "v"), "ılık");
  assert_string_equal(label_read(model, NULL, 5, "v"), "ilik");
}

static void what_differs_in_meaning_stays_apart(void** state) {
  (void)state;
  assert_categories("ılık", "ilik", 0);
  assert_categories("CcEe", "ccee", 0);
  assert_categories("aabb", "AABB", 0);
  assert_categories("ccDee", "CCDEE", 0);
  assert_categories("má", "mà", 0);
  assert_categories("\u00B5M", "\u00B5m", 0);
  assert_categories("Аа", "АА", 0);
  assert_categories("over 10\u00B2", "over 102", 0);
  assert_categories("dose 1\u00BD", "dose 11/2", 0);
}

static void the_column_shows_whether_case_has_meaning(void** state) {
  (void)state;
  const char* columns[][2] = {{"ja|JA|nee|NEE", "2 categories"},
                              {"si|SI|no|NO", "2 categories"},
                              {"Aa|AA|none|NONE", "3 categories"},
                              {"DCe|DcE|dce|Dce", "4 categories"},
                              {"mIU/L|MIU/L|g/L", "3 categories"}};
  for (size_t i = 0; i < COUNT(columns); ++i) {
    const odx_table* table = twelve_rows("v", columns[i][0]);
    const odx_model* model = reloaded(must_fit(table, BOTH));
    assert_string_equal(note_of(model, "v"), columns[i][1]);
    for (size_t row = 0; row < 4; ++row) {
      assert_string_equal(label_read(model, table, row, "v"), label_read(model, NULL, row, "v"));
    }
  }
}

static void missing_codes_outcomes_and_groups_match_as_categories_do(void** state) {
  (void)state;
  odx_table* table = lab_table(60);
  add_cells(table, "v", "άνδρας|ΆΝΔΡΑΣ|kadın|KADIN|ΆΓΝΩΣΤΟΣ|KAYIP");
  const char* options[] = {"\"by\": \"v\"", "\"outcome\": \"v\""};
  for (size_t i = 0; i < COUNT(options); ++i) {
    const odx_model* model =
        must_fit(table, format("{\"method\": \"knn\", \"k\": 3, \"features\": [\"lab\"], %s, "
                               "\"missing\": {\"v\": [\"άγνωστος\", \"kayıp\"]}}",
                               options[i]));
    const odx_table* columns = columns_of(model);
    assert_int_equal(integer_at(columns, "missing", line_named(columns, "v")), 20);
    const odx_table* scores = must(odx_score, model, twelve_rows("v", "Άνδρας|Kadın"), NULL);
    for (size_t row = 0; row < 2; ++row) assert_string_equal(text_at(scores, "note", row), "");
  }
}

static void a_heading_is_found_however_it_is_encoded(void** state) {
  (void)state;
  const odx_table* composed = twelve_rows("h\u00E9mo", "1.5|2.5|4");
  const odx_table* decomposed = twelve_rows("he\u0301mo", "1.5|2.5|4");
  const odx_model* model =
      must_fit(composed, "{\"method\": \"knn\", \"features\": [\"lab\", \"he\u0301mo\"]}");
  assert_same_tables(must(odx_score, model, composed, NULL),
                     must(odx_score, model, decomposed, NULL));
  assert_refused(try_verb(odx_score, model, twelve_rows("H\u00C9MO", "1"), NULL), ODX_ERROR_DATA,
                 "rename \"H\u00C9MO\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(case_does_not_count_in_any_script),
      TEST(the_encoding_of_a_letter_does_not_count),
      TEST(invisible_characters_do_not_count),
      TEST(digits_of_full_width_are_digits),
      TEST(turkish_capitals_find_their_own_letters),
      TEST(what_differs_in_meaning_stays_apart),
      TEST(the_column_shows_whether_case_has_meaning),
      TEST(missing_codes_outcomes_and_groups_match_as_categories_do),
      TEST(a_heading_is_found_however_it_is_encoded),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
