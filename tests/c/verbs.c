/* What odx_verbs says of each verb is what the verb does. */
#include <string.h>

#include "support/clinic.h"

static int is_line_of(const odx_table* verbs, size_t line, const char* verb, const char* part) {
  return strcmp(text_at(verbs, "verb", line), verb) == 0 &&
         strcmp(text_at(verbs, "part", line), part) == 0;
}

static const odx_table* declarations(void) {
  odx_table* verbs = NULL;
  assert_ok(odx_verbs(context, &verbs));
  return keep_table(verbs);
}

static int is_of_records(const char* name) {
  return strcmp(name, "time") == 0 || strcmp(name, "unit") == 0 ||
         strcmp(name, "p_same_patient") == 0;
}

/* The columns that only a numeric outcome gives, which have their own tests. */
static int is_of_estimates(const char* verb, const char* name) {
  if (strcmp(verb, "odx_cbr_classify") != 0 && strcmp(verb, "odx_evaluate") != 0) return 0;
  return strstr(" estimate low high rmse mae coverage ", format(" %s ", name)) != NULL;
}

/* Of the columns that may be absent, `result` has none if `is_full` is 0, all if it is 2, and if it
 * is 1 all but those of records over time. */
static void assert_as_declared(const char* verb, const odx_table* result, int is_full) {
  const char* types[] = {"", "real", "integer", "boolean", "text", "category", "date"};
  const odx_table* verbs = declarations();
  size_t column = 0;
  for (size_t line = 0; line < odx_table_row_count(verbs); ++line) {
    if (!is_line_of(verbs, line, verb, "column")) continue;
    if (!is_full && strcmp(text_at(verbs, "presence", line), "always") != 0) continue;
    const char* name = text_at(verbs, "name", line);
    if (is_full == 1 && is_of_records(name)) continue;
    if (is_of_estimates(verb, name)) continue;
    const char* type = text_at(verbs, "type", line);
    const size_t letters = strcspn(name, "*");
    const size_t first = column;
    for (; column < odx_table_column_count(result); ++column) {
      const char* found = odx_table_name(result, column);
      if ((name[letters] == '*' ? strncmp(found, name, letters) : strcmp(found, name)) != 0) break;
      if (*type) assert_string_equal(types[odx_table_type(result, column)], type);
    }
    if (column == first) fail_msg("%s lacks %s, or has it in another place", verb, name);
  }
  assert_int_equal(column, odx_table_column_count(result));
}

static const struct {
  const char* name;
  verb_fn call;
} row_verbs[] = {{"odx_score", odx_score},
                 {"odx_explain", odx_explain},
                 {"odx_neighbours", odx_neighbours},
                 {"odx_check", odx_check},
                 {"odx_identify", odx_identify},
                 {"odx_cbr_classify", odx_cbr_classify},
                 {"odx_cbr_explain", odx_cbr_explain},
                 {"odx_cbr_competence", odx_cbr_competence},
                 {"odx_evaluate", odx_evaluate}};

static void results_have_the_declared_columns_in_order(void** state) {
  (void)state;
  const Visit* visits = draw_visits(60);
  const odx_table* table = table_of_visits(visits, 60);
  const odx_model* model = fit_visits(visits, 60, "distance", ", \"effect\": \"ward\"");
  for (size_t i = 0; i < COUNT(row_verbs); ++i) {
    const char* options = row_verbs[i].call == odx_cbr_classify ? "{\"votes\": true}" : NULL;
    if (row_verbs[i].call == odx_identify) options = "{\"outcome\": true}";
    assert_as_declared(row_verbs[i].name, must(row_verbs[i].call, model, table, options), 1);
  }
  const odx_model* plain = must_fit(table, "{\"features\": [\"tsh\", \"t4\"]}");
  assert_as_declared("odx_neighbours", must(odx_neighbours, plain, NULL, NULL), 0);

  odx_table* result = NULL;
  assert_ok(odx_columns(context, model, NULL, &result));
  assert_as_declared("odx_columns", keep_table(result), 1);
  assert_ok(odx_influence(context, table,
                          "{\"response\": \"t4\", \"id\": \"patient\", \"coefficients\": true}",
                          &result));
  assert_as_declared("odx_influence", keep_table(result), 1);
  assert_ok(odx_influence(context, table, "{\"response\": \"t4\"}", &result));
  assert_as_declared("odx_influence", keep_table(result), 0);
}

static void a_long_table_gives_every_declared_column(void** state) {
  (void)state;
  enum { LINES = 200 };
  const char* names[] = {"patient", "day", "test", "unit", "value"};
  odx_table* table = new_table(LINES);
  double* column = scratch(LINES, sizeof *column);
  for (size_t j = 0; j < COUNT(names); ++j) {
    for (size_t i = 0; i < LINES; ++i) {
      const double cells[] = {floor((double)i / 5), (double)(i % 5), 1, 1, normal()};
      column[i] = cells[j];
    }
    assert_ok(odx_table_add_reals(context, table, names[j], column));
  }
  const odx_model* model =
      must_fit(table,
               "{\"id\": \"patient\", \"time\": \"day\", \"names_from\": \"test\", "
               "\"values_from\": \"value\", \"units_from\": \"unit\"}");
  assert_as_declared("odx_score", must(odx_score, model, table, NULL), 2);
  assert_as_declared("odx_explain", must(odx_explain, model, table, NULL), 2);
  assert_as_declared("odx_cells", must(odx_cells, model, table, NULL), 2);
  /* These two lines differ in their time and result alone. */
  const odx_table* known = must(odx_identify, model, table, NULL);
  assert_true(integer_at(known, "fingerprint", 0) != integer_at(known, "fingerprint", 1));
}

/* The refusal of an unknown option lists those that the verb has read. */
static void each_declared_option_is_read_and_its_default_changes_nothing(void** state) {
  (void)state;
  const Visit* visits = draw_visits(60);
  const odx_table* table = table_of_visits(visits, 60);
  const odx_model* model = fit_visits(visits, 60, "bayes", "");
  const odx_table* verbs = declarations();
  size_t defaults = 0;
  for (size_t i = 0; i < COUNT(row_verbs); ++i) {
    const verb_fn call = row_verbs[i].call;
    for (size_t line = 0; line < odx_table_row_count(verbs); ++line) {
      if (!is_line_of(verbs, line, row_verbs[i].name, "option")) continue;
      const char* name = format("\"%s\"", text_at(verbs, "name", line));
      const char* unknown =
          strstr(name, "positive") ? "{\"truth\": \"x\", \"z\": 1}" : "{\"z\": 1}";
      assert_refused(try_verb(call, model, table, unknown), ODX_ERROR_OPTION, name);
      const char* fallback = text_at(verbs, "default", line);
      if (!*fallback) continue;
      ++defaults;
      assert_same_tables(must(call, model, table, format("{%s: %s}", name, fallback)),
                         must(call, model, table, NULL));
    }
  }
  assert_true(defaults > 0);
}

static const char* in_brackets(void* user, const char* json) {
  (void)user;
  return format("<%s>", json);
}

static void messages_spell_values_and_the_verb_as_the_host_does(void** state) {
  (void)state;
  double cells[200];
  for (size_t i = 0; i < COUNT(cells); ++i) cells[i] = i % 10 == 0 ? 999 : 50 + normal();
  const odx_table* table = table_of_reals(100, 2, cells);
  const odx_buffer* as_json = saved(must_fit(table, NULL));

  odx_context_set_spelling(context, in_brackets, NULL);
  odx_context_set_verb_name(context, "learn");
  assert_refused(try_fit(table, "{\"k\": [2, 3]}"), ODX_ERROR_OPTION, "not <[2,3]>");
  assert_refused(try_fit(table, "{\"z\": 1}"), ODX_ERROR_OPTION, "option of learn with");
  const odx_model* model = must_fit(table, NULL);
  assert_true(has_note("missing = <{\"x1\": [999]}>."));
  const odx_buffer* as_host = saved(model);
  assert_int_equal(odx_buffer_size(as_host), odx_buffer_size(as_json));
  assert_memory_equal(odx_buffer_data(as_host), odx_buffer_data(as_json), odx_buffer_size(as_json));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(results_have_the_declared_columns_in_order),
      TEST(a_long_table_gives_every_declared_column),
      TEST(each_declared_option_is_read_and_its_default_changes_nothing),
      TEST(messages_spell_values_and_the_verb_as_the_host_does),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
