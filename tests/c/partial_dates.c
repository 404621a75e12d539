/* Dates that lack a day, a month or a century. Each must read as the ISO date written beside it. */
#include "support/columns.h"

#define BOTH "{\"method\": \"knn\", \"features\": [\"lab\", \"v\"]}"

static void assert_read_as(const odx_model* model, const odx_table* rows, const char* dates) {
  const odx_table* whole = lab_table_with(dates);
  for (size_t row = 0; row < odx_table_row_count(whole); ++row) {
    assert_close(value_read(model, rows, row, "v"), value_read(model, whole, row, "v"), 1e-9);
  }
}

static void assert_dates(const char* cells, const char* dates) {
  const odx_table* table = lab_table_with(cells);
  const odx_model* model = reloaded(must_fit(table, BOTH));
  assert_string_equal(role_of(model, "v"), "numeric");
  assert_read_as(model, NULL, dates);
  assert_read_as(model, table, dates);
}

/* 2018-07-01 is day 17713: as.numeric(as.Date("2018-07-01")) in R. */
static void a_year_among_dates_is_its_middle_with_a_note(void** state) {
  (void)state;
  const odx_model* model =
      must_fit(lab_table_with("2018|2018-02-03|2019-11-30|2017-05-06|2018-08-09|2016-01-02"), BOTH);
  assert_close(value_read(model, NULL, 0, "v"), 17713, 0);
  assert_contains(note_of(model, "v"), "1 partial date");
  const odx_table* scores = must(odx_score, model, NULL, NULL);
  assert_contains(text_at(scores, "note", 0), "\"2018\", a partial date");
  assert_string_equal(text_at(scores, "note", 1), "");
}

static void iso_and_sdtm_forms_are_read(void** state) {
  (void)state;
  assert_dates("2018-03|2018---09|2018-03--T10:30|2018-03-09T06|2018-03-09T-:15|2019-01-20",
               "2018-03-15|2018-07-01|2018-03-15|2018-03-09 06:00|2018-03-09|2019-01-20");
  assert_dates("2018-03-UN|2018-UN-UN|2018-00-00|2018-UN-09|2018-10-99|201803|2019-01-20",
               "2018-03-15|2018-07-01|2018-07-01|2018-07-01|2018-10-15|2018-03-15|2019-01-20");
  assert_dates("2018|201803|20180300|20190120|20170506",
               "2018-07-01|2018-03-15|2018-03-15|2019-01-20|2017-05-06");
}

static void typed_forms_are_read(void** state) {
  (void)state;
  assert_dates("UN-OCT-2018|UNMAR2018|UNUNK2018|Mar 2018|3/2018|03.2018|un-Mar-18|20-Jan-2019",
               "2018-10-15|2018-03-15|2018-07-01|2018-03-15|2018-03-15|2018-03-15|2018-03-15|"
               "2019-01-20");
  assert_dates("00/03/2018|--/03/2018|03/XX/2018|20/01/2019",
               "2018-03-15|2018-03-15|2018-07-01|2019-01-20");
  assert_dates("00/03/2018|03/XX/2018|03/--/2018|01/20/2019",
               "2018-07-01|2018-03-15|2018-03-15|2019-01-20");
}

static void a_column_mostly_of_years_holds_dates(void** state) {
  (void)state;
  assert_dates("2015|2016|2017|2018|2019|2016-05|2019-01-20",
               "2015-07-01|2016-07-01|2017-07-01|2018-07-01|2019-07-01|2016-05-15|2019-01-20");
}

static void a_column_of_years_or_of_months_alone_has_nothing_partial(void** state) {
  (void)state;
  assert_dates("2018-03|2018-04|2019-01", "2018-03-01|2018-04-01|2019-01-01");
  assert_close(value_read(must_fit(lab_table_with("2015|2016|2018"), BOTH), NULL, 2, "v"), 2018, 0);
}

static double year_2018(size_t row) {
  (void)row;
  return 2018;
}

static void a_new_number_is_a_year_if_the_column_had_years_and_else_a_count_of_days(void** state) {
  (void)state;
  odx_table* numbers = lab_table(1);
  add_reals_by(numbers, "v", year_2018);
  assert_read_as(must_fit(lab_table_with("2017|2018-02-03|2019-11-30"), BOTH), numbers,
                 "2018-07-01");
  const odx_model* births = must_fit(lab_table_with("1970-01-05|1980-02-03|1990-11-30"), BOTH);
  assert_read_as(births, numbers, "1975-07-12");
  assert_read_as(births, lab_table_with("1985"), "1985-07-01");
}

static void two_digit_years_lie_in_one_run(void** state) {
  (void)state;
  assert_dates("20/01/45|20/01/67|20/01/70|20/01/99|29/02/00|20/01/04",
               "1945-01-20|1967-01-20|1970-01-20|1999-01-20|2000-02-29|2004-01-20");
  assert_dates("20/01/38|20/01/52|20/01/67", "1938-01-20|1952-01-20|1967-01-20");
  assert_dates("20/01/15|20/01/19|20/01/24", "2015-01-20|2019-01-20|2024-01-20");
  assert_dates("20/01/15|20/01/1919|20/01/1921|20/01/24",
               "1915-01-20|1919-01-20|1921-01-20|1924-01-20");
  assert_dates("20/01/26|20/01/29|20/01/32", "2026-01-20|2029-01-20|2032-01-20");
  assert_dates("20/01/15|20/01/27|20/01/31", "2015-01-20|2027-01-20|2031-01-20");
  const odx_model* model = must_fit(lab_table_with("20/01/1940|20/01/1960|20/01/1980"), BOTH);
  assert_read_as(model, lab_table_with("20/01/67"), "1967-01-20");
}

static const char* births_over_a_century(size_t row) { return format("20/01/%02d", (int)row); }

static void a_century_in_doubt_is_an_error(void** state) {
  (void)state;
  odx_table* table = lab_table(100);
  add_text_by(table, "v", births_over_a_century);
  assert_refused(try_fit(table, BOTH), ODX_ERROR_DATA, "century");
  assert_contains(note_of(must_fit(table, "{\"method\": \"knn\"}"), "v"), "dates");
  assert_refused(try_fit(lab_table_with("20/01/31|20/01/35|20/01/42"), BOTH), ODX_ERROR_DATA,
                 "century");
}

static void a_slip_or_a_placeholder_in_full_does_not_settle_the_century(void** state) {
  (void)state;
  const char* odd[][2] = {
      {"13/02/1918", "1918-02-13"}, {"30/12/1899", "1899-12-30"}, {"31/12/9999", "9999-12-31"}};
  for (size_t i = 0; i < COUNT(odd); ++i) {
    assert_dates(format("20/01/15|20/01/19|20/01/23|%s|%s|%s", odd[i][0], odd[i][0], odd[i][0]),
                 format("2015-01-20|2019-01-20|2023-01-20|%s", odd[i][1]));
  }
  assert_dates("20/01/35|20/01/50|20/01/67|20/01/85|20/01/04|14/01/2027",
               "1935-01-20|1950-01-20|1967-01-20|1985-01-20|2004-01-20|2027-01-14");
}

static const char* open_ended(size_t row) {
  return row == 0 ? "31/12/9999" : format("%zu/01/%zu", 13 + row % 17, 15 + row % 9);
}

static void the_last_day_of_9999_is_shown_as_a_date(void** state) {
  (void)state;
  odx_table* table = lab_table(200);
  add_text_by(table, "v", open_ended);
  const odx_model* model = must_fit(table, "{\"features\": [\"lab\", \"v\"]}");
  assert_contains(text_at(must(odx_score, model, NULL, NULL), "reason", 0), "v is 9999-12-31");
}

static void a_year_that_could_come_first_is_an_error(void** state) {
  (void)state;
  assert_refused(try_fit(lab_table_with("15-03-01|18-11-09|21-07-17|23-01-25|19-05-30"), BOTH),
                 ODX_ERROR_DATA, "the year first or last");
}

static void a_short_number_among_dates_is_no_count_of_days(void** state) {
  (void)state;
  assert_dates("3.2018|2018.0|20.01.2019|21.02.2019",
               "2018-03-15|2018-07-01|2019-01-20|2019-02-21");
  assert_dates("03.2018|11.2018|04.2019", "2018-03-01|2018-11-01|2019-04-01");
  const odx_model* model = must_fit(lab_table_with("1899|2018-02-03|2019-11-30|2017-05-06"), BOTH);
  assert_contains(text_at(must(odx_score, model, NULL, NULL), "note", 0), "\"1899\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_year_among_dates_is_its_middle_with_a_note),
      TEST(iso_and_sdtm_forms_are_read),
      TEST(typed_forms_are_read),
      TEST(a_column_mostly_of_years_holds_dates),
      TEST(a_column_of_years_or_of_months_alone_has_nothing_partial),
      TEST(a_new_number_is_a_year_if_the_column_had_years_and_else_a_count_of_days),
      TEST(two_digit_years_lie_in_one_run),
      TEST(a_slip_or_a_placeholder_in_full_does_not_settle_the_century),
      TEST(the_last_day_of_9999_is_shown_as_a_date),
      TEST(a_year_that_could_come_first_is_an_error),
      TEST(a_short_number_among_dates_is_no_count_of_days),
      TEST(a_century_in_doubt_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
