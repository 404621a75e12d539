#include "report/content/report.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "batch/cases.hpp"

namespace odx {
namespace {

constexpr size_t default_top = 50;
constexpr size_t most_top = 10'000;

std::map<std::string, std::string> read_display_labels(Options& options, const Schema& schema) {
  std::map<std::string, std::string> labels;
  auto given = options.object("labels");
  if (!given) return labels;
  std::vector<std::string> names;
  names.reserve(schema.sources.size());
  for (const Source& source : schema.sources) names.push_back(source.name);
  for (const std::string& name : given->keys()) {
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      fail(Fault::option, R"(the option "labels" names )", in_quotes(name),
           ", which is not a column of this model; the columns are ", quoted_list(names));
    }
    if (const auto label = given->text(name); label && !label->empty()) labels[name] = *label;
  }
  return labels;
}

ReportRequest read_report_request(const Model& model, const Table* table, Options& options) {
  ReportRequest request{
      model,
      table,
      PageOptions::read(options, model.case_base ? "Case report" : "Unusual rows"),
      ExplainOptions::read(options, model.schema),
      {},
      read_display_labels(options, model.schema)};
  request.wording.discreet = !options.flag("precedents");
  const bool keys = options.flag("keys");
  if (options.has("keys")) request.keys = keys;
  for (const Feature& feature : model.schema.features) {
    request.wording.names.push_back(request.label(feature.name));
  }
  if (!request.wording.discreet) require_wide(model, R"(the option "precedents")");
  if (model.schema.is_long())
    request.wording.names = mapped(model.schema.long_form->tests, &Label::name);
  return request;
}

// A case base may be grouped by its outcome, which new cases lack. They still get their proposals.
Batch read_report_rows(const Model& model, const Table* table, Context& context) {
  const auto& by = model.schema.by;
  const bool lacks_groups = model.case_base && table != nullptr &&
                            std::any_of(by.begin(), by.end(), [&](const std::string& name) {
                              return table->find(name) == nullptr;
                            });
  Batch batch = Batch::read(model, table, {}, {!lacks_groups, false}, context);
  if (lacks_groups) batch.rows.group.assign(batch.size(), missing_code);
  return batch;
}

page::Scope report_scope(const ReportRequest& request) {
  if (request.page.selection.is_given()) return page::Scope::chosen;
  // Each new case awaits a proposal, flagged or not.
  const bool are_new_cases = request.model.case_base && request.table != nullptr;
  return are_new_cases ? page::Scope::cases : page::Scope::flagged;
}

// Declined cases, then flagged rows with the worst first. Ordinary new cases keep their order.
auto urgency(const page::Report& report, const Verdict& verdict, uint32_t row) {
  const bool are_cases = report.scope == page::Scope::cases;
  const bool is_ranked = verdict.is_judged() && (verdict.outlier || !are_cases);
  const Status status = are_cases ? report.overview.statuses[row] : Status::ok;
  return std::make_tuple(status == Status::ok, status, !verdict.outlier,
                         is_ranked ? verdict.p_value : 2, is_ranked ? -verdict.score : 0, row);
}

// The rows of the batch that get a card, in order. Counts the rest in `report`.
Positions choose_shown_rows(const std::vector<Verdict>& verdicts, size_t top,
                            page::Report& report) {
  Positions rows;
  for (uint32_t row = 0; row < verdicts.size(); ++row) {
    if (verdicts[row].outlier || report.scope != page::Scope::flagged) rows.push_back(row);
  }
  const size_t shown = std::min(top, rows.size());
  std::partial_sort(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(shown), rows.end(),
                    [&](uint32_t a, uint32_t b) {
                      return urgency(report, verdicts[a], a) < urgency(report, verdicts[b], b);
                    });
  report.left_off = rows.size() - shown;
  rows.resize(shown);
  return rows;
}

page::Report start_report(const ReportRequest& request) {
  const Schema& schema = request.model.schema;
  page::Report report;
  report.title = request.page.title;
  report.method = request.model.fit_options().detection.method->name;
  report.training_rows = request.model.rows.size();
  report.of_training_rows = request.table == nullptr;
  for (const std::string& column : schema.by) report.by.push_back(request.label(column));
  if (schema.id) report.id_name = request.label(*schema.id);
  if (schema.outcome) report.outcome_name = request.label(*schema.outcome);
  report.levels = request.explain.levels;
  report.discreet = request.wording.discreet;
  report.numbers_by_place = !request.keys.value_or(true);
  report.columns_chosen = request.explain.features.size() < used_features(schema).size();
  report.of_lines = schema.is_long();
  report.has_history = request.model.history.has_value();
  report.scope = report_scope(request);
  return report;
}

}  // namespace

PageOptions PageOptions::read(Options& options, const std::string& default_title) {
  PageOptions page;
  page.selection = Selection::read(options);
  page.title = options.text("title").value_or(default_title);
  page.top =
      options.count("top", most_top).value_or(page.selection.is_given() ? most_top : default_top);
  return page;
}

std::string ReportRequest::label(const std::string& column) const {
  const auto found = labels.find(column);
  return found == labels.end() ? column : found->second;
}

page::Label ReportRequest::row_label(const Batch& batch, size_t row, const Context& context) const {
  const bool by_key = !batch.rows.keys.empty() && (keys.value_or(false) || !batch.is_training);
  return {by_key ? batch.rows.keys[row] : batch.positions[row] + context.first_row,
          batch.rows.id ? batch.rows.id->text(row) : ""};
}

std::string report(const Model& model, const Table* table, Options& options, Context& context) {
  const ReportRequest request = read_report_request(model, table, options);
  options.finish();

  const Batch whole = read_report_rows(model, table, context);
  // A chosen row's flag is as doubtful as the batch that it came in.
  std::vector<std::string> warnings;
  if (table != nullptr) warnings = report_warnings(request, whole.rows, context);
  std::optional<Batch> selected;
  if (request.page.selection.is_given())
    selected = whole.select(model, request.page.selection, context);
  const Batch& batch = selected ? *selected : whole;

  const std::vector<Verdict> verdicts = judge(model, batch, context);
  page::Report report = start_report(request);
  report.overview = report_overview(request, verdicts);
  report.overview.warnings = std::move(warnings);
  if (report.scope == page::Scope::cases) {
    const Decisions decisions = propose(model, batch, read_decision(model), false, context);
    for (const Decision& row : decisions.rows) report.overview.statuses.push_back(row.status);
  }

  const Positions chosen = choose_shown_rows(verdicts, request.page.top, report);
  if (model.schema.is_long()) {
    report.cards = report_line_cards(request, whole, take(batch.positions, chosen), context);
  } else if (!chosen.empty()) {
    const Batch shown = batch.take(chosen);
    report.cards = report_cards(request, shown, context);
    if (model.case_base) report_proposals(request, shown, report.cards, context);
    if (!report.discreet) report_precedents(request, shown, report.cards, context);
  }
  return page::render(report);
}

}  // namespace odx
