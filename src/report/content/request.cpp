// The options of a page.
#include <array>
#include <ctime>

#include "base/error.hpp"
#include "base/os/os.hpp"
#include "report/content/report.hpp"
#include "table/dates.hpp"

namespace odx {
namespace {

constexpr size_t most_top = 100'000;

std::string today() {
  const std::optional<std::tm> local = os::local_time(std::time(nullptr));
  if (!local) return "";
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d", &*local)};
}

// In a long table, those of its tests.
std::vector<std::string> cell_names(const Schema& schema) {
  return schema.is_long() ? mapped(schema.long_form->tests, &Label::name)
                          : mapped(schema.features, &Feature::name);
}

std::map<std::string, std::string> read_display_labels(Options& options, const Schema& schema) {
  std::map<std::string, std::string> labels;
  auto given = options.object("labels");
  if (!given) return labels;
  std::vector<std::string> names = mapped(schema.sources, &Source::name);
  if (schema.is_long()) {
    for (const std::string& test : cell_names(schema)) names.push_back(test);
  }
  for (const std::string& name : given->keys()) {
    if (!contains(names, name)) {
      fail(Fault::option, R"(the option "labels" names )", in_quotes(name),
           ", which is not a column of this model; the columns are ", quoted_list(names));
    }
    if (const auto label = given->text(name); label && !label->empty()) labels[name] = *label;
  }
  return labels;
}

}  // namespace

PageOptions PageOptions::read(Options& options) {
  PageOptions page;
  page.selection = Selection::read(options);
  page.title = options.text("title");
  page.top = options.count("top", most_top);
  page.origin.table = options.text("table_name").value_or("");
  page.origin.date = options.text("date").value_or(today());
  return page;
}

ReportRequest ReportRequest::read(const Model& model, const Table* table, Options& options) {
  ReportRequest request{model,
                        table,
                        PageOptions::read(options),
                        ExplainOptions::read(options, model.schema),
                        {},
                        read_display_labels(options, model.schema),
                        read_context(options, model, table),
                        FindingOptions::read(options).reviewed};
  request.page.origin.model = options.text("model_name").value_or("");
  request.wording.discreet = !options.flag("precedents");
  if (!request.wording.discreet) require_wide(model, R"(the option "precedents")");
  const bool keys = options.flag("keys");
  if (options.has("keys")) request.keys = keys;
  request.columns_chosen = options.has("columns");
  for (const std::string& name : cell_names(model.schema))
    request.wording.names.push_back(request.label(name));
  return request;
}

std::string ReportRequest::label(const std::string& column) const {
  const auto found = labels.find(column);
  return found == labels.end() ? column : found->second;
}

page::Label ReportRequest::row_label(const Batch& batch, size_t row, const Context& context) const {
  const Rows& rows = batch.rows;
  const bool by_key = !rows.keys.empty() && (keys.value_or(false) || !batch.is_training);
  page::Label label{by_key ? rows.keys[row] : batch.positions[row] + context.first_row,
                    rows.id ? rows.id->text(row) : ""};
  if (!rows.times.empty()) label.time = time_text(model.schema, rows.times[row]);
  // A precedent is a row of the model, whatever table the page is about.
  if (batch.is_training != (table == nullptr)) return label;
  for (const ContextColumn& column : context_columns)
    label.context.push_back(column.text(batch.positions[row]));
  return label;
}

std::string time_text(const Schema& schema, double time) {
  if (is_missing(time)) return "";
  return schema.time_is_date ? date_text(time) : rounded_text(time, 12);
}

}  // namespace odx
