#include "clinic.h"

#include <string.h>

const char* const classifiers[3] = {"distance", "bayes", "regression"};

Visit* draw_visits(size_t count) {
  static const char* const wards[] = {"north", "north", "south", "west", "north", "south"};
  Visit* visits = scratch(count, sizeof *visits);
  for (size_t i = 0; i < count; ++i) {
    const double draw = uniform();
    Visit* visit = &visits[i];
    visit->patient = floor(1e12 * uniform());
    visit->age = round(20 + 70 * uniform());
    visit->pulse = round(75 + 10 * normal());
    visit->tsh = draw < 0.2 ? 6 + exp(2 + normal()) : exp(0.4 * normal());
    visit->t4 = (draw < 0.2 ? 70 : draw < 0.4 ? 160 : 105) + 14 * normal();
    visit->ward = wards[(size_t)(6 * uniform())];
    visit->diagnosis = draw < 0.2 ? "hypo" : draw < 0.4 ? "hyper" : "well";
  }
  return visits;
}

Visit* copy_visits(const Visit* visits, size_t count) {
  Visit* copy = scratch(count, sizeof *copy);
  for (size_t i = 0; i < count; ++i) copy[i] = visits[i];
  return copy;
}

odx_table* table_of_visits(const Visit* visits, size_t count) {
  double* reals = scratch(5 * count, sizeof *reals);
  const char** texts = scratch(2 * count, sizeof *texts);
  for (size_t i = 0; i < count; ++i) {
    const Visit* visit = &visits[i];
    const double cells[] = {visit->patient, visit->age, visit->pulse, visit->tsh, visit->t4};
    for (size_t j = 0; j < COUNT(cells); ++j) reals[j * count + i] = cells[j];
    texts[i] = visit->ward;
    texts[count + i] = visit->diagnosis;
  }
  odx_table* table = new_table(count);
  const char* names[] = {"patient", "age", "pulse", "tsh", "t4"};
  for (size_t j = 0; j < COUNT(names); ++j) {
    assert_ok(odx_table_add_reals(context, table, names[j], reals + j * count));
  }
  assert_ok(odx_table_add_text(context, table, "ward", texts));
  assert_ok(odx_table_add_text(context, table, "diagnosis", texts + count));
  return table;
}

odx_model* fit_visits(const Visit* visits, size_t count, const char* classifier, const char* more) {
  return must_fit(
      table_of_visits(visits, count),
      format("{\"id\": \"patient\", \"outcome\": \"diagnosis\", \"classifier\": \"%s\"%s}",
             classifier, more));
}

odx_table* classified(const odx_model* model, const Visit* visits, size_t count) {
  return must(odx_cbr_classify, model, table_of_visits(visits, count), NULL);
}

odx_model* retained(const odx_model* model, const odx_table* rows) {
  odx_model* grown = NULL;
  assert_ok(odx_cbr_retain(context, model, rows, NULL, &grown));
  return keep_model(grown);
}

odx_model* pruned(const odx_model* model, const char* options) {
  odx_model* smaller = NULL;
  assert_ok(odx_cbr_prune(context, model, options, &smaller));
  return keep_model(smaller);
}

size_t count_text(const odx_table* table, const char* name, const char* text) {
  size_t count = 0;
  for (size_t row = 0; row < odx_table_row_count(table); ++row) {
    count += strcmp(text_at(table, name, row), text) == 0;
  }
  return count;
}

double accuracy_on(const odx_model* model, const Visit* visits, size_t count) {
  const odx_table* classes = classified(model, visits, count);
  double right = 0;
  for (size_t i = 0; i < count; ++i) {
    right += strcmp(text_at(classes, "best", i), visits[i].diagnosis) == 0;
  }
  return right / (double)count;
}
