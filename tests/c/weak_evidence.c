/* A name or a pattern alone discards no row and no measurement. */
#include "support/columns.h"

#define KNN "{\"method\": \"knn\"}"

static odx_table* with_reals(const char* name, size_t rows, double (*cell)(size_t)) {
  odx_table* table = lab_table(rows);
  add_reals_by(table, name, cell);
  return table;
}

static const char* note_for_reals(const char* name, double (*cell)(size_t)) {
  return note_of(must_fit(with_reals(name, 500, cell), KNN), name);
}

static const char* note_for_text(const char* name, const char* (*cell)(size_t)) {
  odx_table* table = lab_table(500);
  add_text_by(table, name, cell);
  return note_of(must_fit(table, KNN), name);
}

static const char* status_of_last(const char* lines) {
  const odx_table* scores = must(odx_score, must_fit(table_of_text(lines, ','), KNN), NULL, NULL);
  return text_at(scores, "status", odx_table_row_count(scores) - 1);
}

static void a_patient_whose_count_equals_the_sum_is_no_totals_row(void** state) {
  (void)state;
  const char* patients = "diagnosis,age,relapses\nAML,61,1\nCML,47,2\nAML,55,0\nCLL,70,1\n";
  assert_string_equal(status_of_last(format("%sALL,12,4\n", patients)), "ok");
  assert_string_equal(status_of_last(format("%sALL,,4\n", patients)), "ok");
  assert_string_equal(status_of_last(format("%stotal,66,4\n", patients)), "ok");
  assert_string_equal(status_of_last(format("%sTotal,,4\n", patients)), "insufficient_data");
  assert_string_equal(status_of_last(format("%sTotal,58.25,4\n", patients)), "insufficient_data");
  assert_string_equal(status_of_last(format("%sAll,233,4\n", patients)), "insufficient_data");
}

static void labels_that_equal_their_headings_make_no_header_row(void** state) {
  (void)state;
  assert_string_equal(
      status_of_last("smoker,diabetic,age\nno,no,50\nno,no,61\nsmoker,diabetic,44\n"), "ok");
  assert_string_equal(
      status_of_last("smoker,diabetic\nsmoker,no\nno,diabetic\nno,no\nsmoker,diabetic\n"), "ok");
}

static double whole_lab(size_t row) { return row == 3 ? 850 : round(85 + 15 * normal()); }
static double level_lab(size_t row) {
  (void)row;
  return round(70 + 50 * uniform());
}
static double seconds(size_t row) { return row == 3 ? 130 : round(13 + 2 * normal()); }
static double nights(size_t row) { return row == 3 ? 900 : ceil(-6 * log(uniform())); }
static double copies(size_t row) {
  (void)row;
  return round(exp(13 + normal()));
}
static double per_litre(size_t row) { return 1e9 * (double)(150 + row * row % 307 + row % 2); }
static double with_large_slip(size_t row) { return row == 3 ? 2000 : round(200 + 30 * normal()); }

static void a_name_does_not_overrule_values_that_look_measured(void** state) {
  (void)state;
  const struct {
    const char* name;
    double (*cell)(size_t);
  } columns[] = {{"PT", whole_lab},      {"PT", seconds},    {"stay", nights},
                 {"pid", whole_lab},     {"drg", whole_lab}, {"sample", whole_lab},
                 {"DT", with_large_slip}};
  for (size_t i = 0; i < COUNT(columns); ++i) {
    const odx_model* model = must_fit(with_reals(columns[i].name, 500, columns[i].cell), NULL);
    const odx_table* scores = must(odx_score, model, NULL, NULL);
    assert_int_equal(flag_at(scores, "outlier", 3), 1);
    assert_string_equal(text_at(scores, "feature", 3), columns[i].name);
    assert_string_equal(role_of(model, columns[i].name), "numeric");
  }
  assert_string_equal(role_of(must_fit(with_reals("PT", 25, whole_lab), KNN), "PT"), "numeric");
  assert_string_equal(note_for_reals("PT", level_lab), "numbers");
  assert_string_equal(note_for_reals("copy_number", copies), "numbers");
  assert_string_equal(note_for_reals("a", per_litre), "numbers");
}

static double drawn_patient(size_t row) {
  (void)row;
  return ceil(120 * uniform());
}
static double two_sites(size_t row) { return (row < 400 ? 1001 : 9001) + floor((double)row / 4); }
static double scattered_patient(size_t row) { return 10006 + pow(floor(sqrt((double)row)), 3); }

static double early_patient(size_t row) {
  (void)row;
  return ceil(200 * (1 - sqrt(uniform())));
}

static void ids_that_repeat_are_no_features(void** state) {
  (void)state;
  double (*const cells[])(size_t) = {drawn_patient, two_sites, scattered_patient};
  for (size_t i = 0; i < COUNT(cells); ++i) {
    assert_contains(note_for_reals("PT", cells[i]), "an identifier");
    assert_contains(note_for_reals("animal_id", cells[i]), "an identifier");
  }
  assert_contains(note_for_reals("patient", early_patient), "an identifier");
}

static double diagnosis(size_t row) {
  return (double[]){4019, 25000, 486, 4280, 5849, 4019}[row % 6];
}
static double dotted(size_t row) { return (double[]){401.9, 250.01, 486, 428, 584.9}[row % 5]; }
static double item(size_t row) { return (double)(50800 + row * row % 41 * 3 + row % 2); }
static double dose(size_t row) { return (double[]){10, 25, 50, 100}[row % 4]; }
static const char* lettered(size_t row) {
  return row % 5 == 0 ? format("V%zu", 3000 + row % 60) : format("%zu", 4000 + row % 40 * 7);
}

static void numeric_codes_are_categories(void** state) {
  (void)state;
  const char* names[] = {"icd9",   "ICD9_CODE", "drg", "itemid", "gender_concept_id",
                         "diag_1", "ward"};
  for (size_t i = 0; i < COUNT(names); ++i) {
    assert_string_equal(note_for_reals(names[i], diagnosis), "5 categories; numeric codes");
  }
  assert_string_equal(note_for_reals("icd9", dotted), "5 categories; numeric codes");
  assert_contains(note_for_reals("itemid", item), "categories");
  assert_string_equal(note_for_text("icd9", lettered), "44 categories");
  const char* amounts[] = {"drg_weight", "n_icd9", "age_at_diagnosis", "CD4", "procedure"};
  for (size_t i = 0; i < COUNT(amounts); ++i)
    assert_string_equal(note_for_reals(amounts[i], dose), "numbers");

  const odx_table* table = with_reals("icd9", 60, diagnosis);
  assert_string_equal(role_of(must_fit(table, "{\"types\": {\"icd9\": \"numeric\"}}"), "icd9"),
                      "numeric");
  const odx_table* rows = table_of_text("lab,icd9\n30,486\n30,487\n", ',');
  const odx_table* scores = must(odx_score, reloaded(must_fit(table, NULL)), rows, NULL);
  assert_string_equal(text_at(scores, "note", 0), "");
  assert_contains(text_at(scores, "note", 1), "has not seen");
}

static const char* listed_phrase(size_t row) { return format("serum %c", (int)('a' + row % 14)); }
static const char* week(size_t row) { return row % 14 ? format("week %zu", row % 14) : "baseline"; }
static const char* remark(size_t row) {
  return row % 9 ? "no concerns" : format("see page %zu", row);
}
static const char* padded_lab(size_t row) { return format("%03.0f", whole_lab(row)); }
static const char* often_remarked(size_t row) {
  if (row % 5 > 0) return format("%.0f", whole_lab(row));
  return format("lost by %c%c", (int)('a' + row % 26), (int)('a' + row / 26));
}

static void text_is_set_aside_only_if_its_labels_bear_the_name_out(void** state) {
  (void)state;
  const char* names[] = {"specimen", "test_description", "first_drug_name", "test_id"};
  for (size_t i = 0; i < COUNT(names); ++i)
    assert_string_equal(note_for_text(names[i], listed_phrase), "14 categories");
  assert_string_equal(note_for_text("visit", week), "14 categories");
  assert_contains(note_for_text("comment", remark), "free text");
  assert_contains(note_for_text("patient", listed_phrase), "people's names");
  assert_string_equal(note_for_text("a", padded_lab), "numbers");
  assert_contains(note_for_text("a", often_remarked), "numbers; 100 stray words");
}

static void a_factor_of_measurements_is_not_an_identifier(void** state) {
  (void)state;
  enum { rows = 100 };
  int32_t codes[rows];
  const char* labels[rows];
  for (size_t i = 0; i < rows; ++i) {
    codes[i] = (int32_t)i;
    labels[i] = i == 0 ? "clotted" : format("%zu.25", i);
  }
  odx_table* table = lab_table(rows);
  assert_ok(odx_table_add_coded(context, table, "a", ODX_TYPE_CATEGORY, codes, labels, rows));
  assert_close(value_read(must_fit(table, KNN), NULL, 7, "a"), 7.25, 0);
}

static double drug_level(size_t row) {
  return row == 3 ? 80 : row < 20 ? 0.8 + 0.15 * normal() : NAN;
}

static void a_sparse_measurement_is_kept_and_its_error_found(void** state) {
  (void)state;
  for (size_t rows = 500; rows <= 5000; rows *= 10) {
    const odx_table* scores =
        must(odx_score, must_fit(with_reals("lithium", rows, drug_level), NULL), NULL, NULL);
    assert_int_equal(flag_at(scores, "outlier", 3), 1);
    assert_string_equal(text_at(scores, "feature", 3), "lithium");
    for (size_t row = 0; row < rows; ++row)
      assert_string_equal(text_at(scores, "status", row), "ok");
  }
}

static double poisson(double mean) {
  double count = 0;
  double time = -log(uniform());
  while (time < mean) {
    ++count;
    time -= log(uniform());
  }
  return count;
}
static double coded_weight(size_t row) {
  return row < 15 ? (double[]){-1, -2, -5}[row % 3] : round(75 + 13 * normal());
}
static double coded_item(size_t row) { return (double)(row < 12 ? 7 + row % 3 : 1 + row % 5); }
static double negative_item(size_t row) {
  return row < 12 ? -1 - (double)(row % 2) : (double)(1 + row % 5);
}
static double coded_count(size_t row) { return row < 24 ? (double)(996 + row % 4) : poisson(4); }
static double coded_yes_no(size_t row) { return (double)(row < 6 ? 7 + row % 2 * 2 : 1 + row % 2); }
static double coded_at_both_ends(size_t row) {
  return row < 12 ? (double[]){-9, 777, 999}[row % 3] : poisson(4);
}

static double coded_with_a_decimal(size_t row) {
  return row < 12 ? (double[]){888.8, 999.9}[row % 2] : 70 + 10 * normal();
}

static void several_codes_for_no_answer_get_one_note(void** state) {
  (void)state;
  const struct {
    double (*cell)(size_t);
    const char* codes;
  } columns[] = {{coded_weight, "-5, -2, -1"},
                 {coded_item, "7, 8, 9"},
                 {negative_item, "-2, -1"},
                 {coded_count, "996, 997, 998, 999"},
                 {coded_yes_no, "7, 9"},
                 {coded_at_both_ends, "-9, 777, 999"},
                 {coded_with_a_decimal, "888.8, 999.9"}};
  for (size_t i = 0; i < COUNT(columns); ++i) {
    must_fit(with_reals("a", 300, columns[i].cell), KNN);
    assert_true(has_note(format("missing = {\"a\": [%s]}", columns[i].codes)));
  }
}

static double small_count(size_t row) {
  (void)row;
  return poisson(2.5);
}
static double frost(size_t row) {
  (void)row;
  return round(12 + 5 * normal());
}
static double rating(size_t row) { return (double)(1 + row % 9); }
static double days_a_week(size_t row) { return (double)(row % 7 == 6 ? 7 : row % 7); }
static double sign(size_t row) { return (double)(row % 3) - 1; }
static double contrast(size_t row) { return (double)(row % 4 * 2) - 3; }
static double percent(size_t row) {
  (void)row;
  return fmin(99, round(85 + 8 * normal()));
}

static void honest_tails_get_no_note_of_codes(void** state) {
  (void)state;
  double (*const cells[])(size_t) = {small_count, frost,    rating, days_a_week,
                                     sign,        contrast, percent};
  for (size_t trial = 0; trial < 20 * COUNT(cells); ++trial) {
    assert_string_equal(note_for_reals("a", cells[trial % COUNT(cells)]), "numbers");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_patient_whose_count_equals_the_sum_is_no_totals_row),
      TEST(labels_that_equal_their_headings_make_no_header_row),
      TEST(a_name_does_not_overrule_values_that_look_measured),
      TEST(ids_that_repeat_are_no_features),
      TEST(numeric_codes_are_categories),
      TEST(text_is_set_aside_only_if_its_labels_bear_the_name_out),
      TEST(a_factor_of_measurements_is_not_an_identifier),
      TEST(a_sparse_measurement_is_kept_and_its_error_found),
      TEST(several_codes_for_no_answer_get_one_note),
      TEST(honest_tails_get_no_note_of_codes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
