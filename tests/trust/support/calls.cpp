#include "calls.hpp"

#include <algorithm>
#include <stdexcept>

namespace trust {
namespace {

template <class Value>
void append_array(std::string& bits, const Value* values, size_t count) {
  if (values) bits.append(reinterpret_cast<const char*>(values), count * sizeof(Value));
}

void append_table(std::string& bits, const odx_table* table) {
  const size_t rows = odx_table_row_count(table);
  for (size_t column = 0; column < odx_table_column_count(table); ++column) {
    bits += odx_table_name(table, column);
    append_array(bits, odx_table_reals(table, column), rows);
    append_array(bits, odx_table_integers(table, column), rows);
    append_array(bits, odx_table_codes(table, column), rows);
    for (size_t row = 0; row < rows; ++row) {
      if (const char* text = odx_table_text(table, column, row)) bits += text;
    }
  }
}

void expect_ok(odx_status status, const odx_context* context) {
  if (status != ODX_OK) throw std::runtime_error(odx_context_error(context));
}

template <auto function>
odx_status to_table(const Inputs& in, Outputs& out) {
  return function(in.context, in.model, in.rows, in.options, &out.table);
}

odx_status call_fit(const Inputs& in, Outputs& out) {
  return odx_fit(in.context, in.rows, in.options, &out.model);
}
odx_status call_describe(const Inputs& in, Outputs& out) {
  return odx_describe(in.context, in.model, &out.buffer);
}
odx_status call_columns(const Inputs& in, Outputs& out) {
  return odx_columns(in.context, in.model, in.options, &out.table);
}
odx_status call_assess(const Inputs& in, Outputs& out) {
  return odx_assess(in.context, in.model, in.rows, in.options, &out.table, &out.second_table);
}
odx_status call_report(const Inputs& in, Outputs& out) {
  return odx_report(in.context, in.model, in.rows, in.options, &out.buffer);
}
odx_status call_retain(const Inputs& in, Outputs& out) {
  return odx_cbr_retain(in.context, in.model, in.rows, in.options, &out.model);
}
odx_status call_prune(const Inputs& in, Outputs& out) {
  return odx_cbr_prune(in.context, in.model, in.options, &out.model);
}
odx_status call_influence_and_report(const Inputs& in, Outputs& out) {
  odx_table* result = nullptr;
  odx_status status = odx_influence(in.context, in.rows, in.options, &result);
  Owned<odx_table> influence(result);
  if (status == ODX_OK) status = odx_influence_report(in.context, result, nullptr, &out.buffer);
  if (status == ODX_OK) out.table = influence.release();
  return status;
}
odx_status call_cursor(const Inputs& in, Outputs& out) {
  odx_cursor* cursor = nullptr;
  odx_status status = odx_cursor_new(in.context, in.model, odx_score, in.options, nullptr, nullptr,
                                     nullptr, &cursor);
  if (status == ODX_OK) {
    status = in.rows ? odx_cursor_answer(in.context, cursor, in.rows, &out.table)
                     : odx_cursor_next(in.context, cursor, &out.table);
  }
  odx_cursor_free(cursor);
  return status;
}
odx_status call_save(const Inputs& in, Outputs& out) {
  return odx_save(in.context, in.model, &out.buffer);
}
odx_status call_load(const Inputs& in, Outputs& out) {
  return odx_load(in.context, in.stored ? in.stored->data() : nullptr,
                  in.stored ? in.stored->size() : 1, &out.model);
}

}  // namespace

Outputs::~Outputs() {
  odx_table_free(table);
  odx_table_free(second_table);
  odx_buffer_free(buffer);
  odx_model_free(model);
}

std::string Outputs::bits() const {
  std::string bits = model ? stored_bytes(model) : "";
  append_table(bits, table);
  append_table(bits, second_table);
  append_array(bits, odx_buffer_data(buffer), odx_buffer_size(buffer));
  return bits;
}

const std::vector<Verb>& verbs() {
  static const std::vector<Verb> all = {
      {"fit", Reads::table, false, "{}", call_fit},
      {"describe", Reads::model, false, "", call_describe},
      {"columns", Reads::model, false, "", call_columns},
      {"score", Reads::model_and_any_rows, false, "{}", to_table<odx_score>},
      {"explain", Reads::model_and_any_rows, false, R"({"cutoffs": [0.8, 0.95]})",
       to_table<odx_explain>},
      {"assess", Reads::model_and_any_rows, false, R"({"rows": [1, 3]})", call_assess},
      {"cells", Reads::model_and_any_rows, false, R"({"all": true, "reviewed": ["b"]})",
       to_table<odx_cells>},
      {"neighbours", Reads::model_and_any_rows, false, R"({"k": 3})", to_table<odx_neighbours>},
      {"cursor", Reads::model_and_any_rows, false, "{}", call_cursor},
      {"check", Reads::model_and_rows, false, "{}", to_table<odx_check>},
      {"identify", Reads::model_and_any_rows, false, "", to_table<odx_identify>},
      {"report", Reads::model_and_any_rows, false, R"({"title": "Labs", "rows": [0, 3]})",
       call_report},
      {"classify", Reads::model_and_any_rows, true, "{}", to_table<odx_cbr_classify>},
      {"retain", Reads::model_and_rows, true, "{}", call_retain},
      {"competence", Reads::model_and_any_rows, true, "{}", to_table<odx_cbr_competence>},
      {"prune", Reads::model, true, R"({"size": 24})", call_prune},
      {"evaluate", Reads::model_and_any_rows, true, "{}", to_table<odx_evaluate>},
      {"influence", Reads::table, false, R"({"response": "hgb", "features": ["hct", "sex"]})",
       call_influence_and_report},
      {"save", Reads::model, false, "", call_save},
      {"load", Reads::bytes, false, "", call_load},
      {"cbr_explain", Reads::model_and_any_rows, true, "{}", to_table<odx_cbr_explain>},
  };
  return all;
}

const Verb& verb_named(const std::string& name) {
  return *std::find_if(verbs().begin(), verbs().end(),
                       [&](const Verb& verb) { return verb.name == name; });
}

const std::vector<std::string>& model_kinds() {
  static const std::vector<std::string> all = {
      R"({"id": "patient", "outcome": "diagnosis", "effect": "course"})",
      R"({"method": "knn", "k": 3, "aggregate": "median", "metric": "manhattan", "by": "sex",
          "weights": {"age": 2}, "missing": {"hct": [0]}, "types": {"age": "numeric"}})",
      R"({"method": "lof", "k": 4, "scale": "standard", "contamination": 0.1,
          "outcome": "diagnosis", "classifier": "bayes"})",
      R"({"method": "db", "k": 2, "radius": 2, "features": ["hgb", "hct"]})",
      R"({"method": "gmm", "alpha": 0.05, "outcome": "diagnosis", "classifier": "regression",
          "drop_outliers": true})",
      R"({"id": "patient", "outcome": "hgb", "types": {"hgb": "numeric"}})",
      R"({"id": "patient", "time": "day", "names_from": false, "history": "past",
          "features": ["hgb", "hct", "potassium", "sex"], "limits": {"potassium": [1, 12]}})",
      R"({"id": "patient", "time": "day", "names_from": "test", "values_from": "result",
          "units_from": "unit", "outcome": "diagnosis", "costs": {"anaemia": 5}})",
      R"({"method": "copod", "weights": {"age": 2}})",
      R"({"method": "ecod", "id": "patient", "by": "sex"})",
      R"({"method": "iforest", "trees": 3, "sample_size": 8, "id": "patient"})",
      R"({"method": "autoencoder", "hidden": [2], "epochs": 1, "learning_rate": 0.1})",
  };
  return all;
}

Owned<odx_model> fitted(const odx_table* table, const std::string& options) {
  const Owned<odx_context> context(odx_context_new());
  odx_model* model = nullptr;
  expect_ok(odx_fit(context.get(), table, options.c_str(), &model), context.get());
  return Owned<odx_model>(model);
}

Owned<odx_model> loaded(const std::string& stored) {
  const Owned<odx_context> context(odx_context_new());
  odx_model* model = nullptr;
  expect_ok(odx_load(context.get(), stored.data(), stored.size(), &model), context.get());
  return Owned<odx_model>(model);
}

std::string stored_bytes(const odx_model* model) {
  const Owned<odx_context> context(odx_context_new());
  Outputs saved;
  expect_ok(odx_save(context.get(), model, &saved.buffer), context.get());
  return {odx_buffer_data(saved.buffer), odx_buffer_size(saved.buffer)};
}

std::string with_threads(const std::string& options, int threads) {
  if (options.empty()) return options;
  return "{\"threads\": " + std::to_string(threads) + (options == "{}" ? "" : ", ") +
         options.substr(1);
}

}  // namespace trust
