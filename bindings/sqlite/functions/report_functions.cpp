// The scalar functions that give an HTML page.
#include <algorithm>

#include "functions/scalars.hpp"
#include "input/input.hpp"
#include "input/json_rows.hpp"
#include "store/stored_rowids.hpp"

namespace odx_sql {
namespace {

// The page numbers training rows by their rowids while those hold. Otherwise it numbers them by
// their place at the fit, and says so, since that number may be another patient's rowid now.
void number_training_rows(StoredRowids& stored, bool are_training_rows, JsonObject& options) {
  if (options.has("keys")) return;
  const bool shows_any = options.flag("precedents") || (are_training_rows && !options.has("rows"));
  const bool by_rowid = !shows_any || stored.all_hold();
  options.set("keys", by_rowid ? "true" : "false");
  if (!by_rowid && stored.has_table() && !options.has("title")) {
    options.set("title",
                json_of("Report (training rows are numbered as at the fit, not by rowid)"));
  }
}

// Rows that are written as JSON have no name, and may be of patients that the page does not show.
void name_table(std::string_view source, JsonObject& options) {
  if (!options.has("table_name") && !is_json_rows(source))
    options.set("table_name", json_of(std::string(source)));
}

}  // namespace

void report_page(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  const auto model = connection.model(arguments.model_name(0));
  JsonObject options = arguments.options(2);
  Core core = connection.core();
  StoredRowids stored(connection, model);
  Owned<odx_table> rows;
  if (const auto source = arguments.optional_text(1, "the table's name")) {
    Wanted wanted = model->inputs;
    for (const std::string& name : options.texts("context")) {
      if (std::count(wanted.begin(), wanted.end(), name) == 0) wanted.push_back(name);
    }
    rows = Input(connection.db(), *source, wanted).all(options).into_table(core);
    name_table(*source, options);
  } else {
    stored.turn_rows_into_positions(options);
  }
  number_training_rows(stored, rows == nullptr, options);
  if (!options.has("model_name"))
    options.set("model_name", json_of(std::string(arguments.model_name(0))));

  core.count_rows_from_one();
  if (options.has("rows")) {
    std::vector<int64_t> numbers = options.integers("rows");
    for (int64_t& number : numbers) ++number;
    options.set("rows", json_of(numbers));
  }
  const auto html =
      core.make<odx_buffer>(odx_report, model->get(), rows.get(), options.dump().c_str());
  set_result(result, Cell::of_text(text_of(html)));
}

void influence_page(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  JsonObject options = arguments.options(1);
  Rows rows = Input(connection.db(), arguments.text(0, "the table's name"), {}).all(options);
  JsonObject page_options;
  for (const char* key : {"title", "top", "rows", "table_name", "date"}) {
    page_options.set(key, options.json(key));
    options.remove(key);
  }
  for (const char* key : {"response", "features", "by"}) page_options.set(key, options.json(key));
  name_table(arguments.text(0, "the table's name"), page_options);
  Core core = connection.core();
  const auto influence =
      core.make<odx_table>(odx_influence, rows.into_table(core).get(), options.dump().c_str());
  core.call(odx_table_set_keys, influence.get(), rows.keys.data());
  const auto html =
      core.make<odx_buffer>(odx_influence_report, influence.get(), page_options.dump().c_str());
  set_result(result, Cell::of_text(text_of(html)));
}

}  // namespace odx_sql
