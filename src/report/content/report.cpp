// Chooses the rows of a page, and gathers its parts.
#include "report/content/report.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "base/error.hpp"
#include "batch/cases.hpp"

namespace odx {
namespace {

constexpr size_t most_listed_rows = 100'000;
constexpr size_t most_cards = 10'000;
// The cards behind a worklist cost time and memory by their cells.
constexpr size_t most_card_cells = 1'000'000;
constexpr size_t written_findings = 50;
constexpr size_t written_cases = 1000;
// How many values on either side of a finding its history shows. Packed cards share the second.
constexpr size_t longest_reach = 30;
constexpr size_t packed_reach = 25'000;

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

// Declined cases, then flagged rows with the worst first, then weak proposals. The other new cases
// keep their order.
auto urgency(const page::Report& report, const Verdict& verdict, uint32_t row) {
  const bool are_cases = report.scope == page::Scope::cases;
  const bool is_ranked = verdict.is_judged() && (verdict.outlier || !are_cases);
  const Status status = are_cases ? report.overview.statuses[row] : Status::ok;
  const bool is_weak = are_cases && report.overview.are_weak[row];
  return std::make_tuple(status == Status::ok, status, !verdict.outlier,
                         is_ranked ? verdict.p_value : 2, is_ranked ? -verdict.score : 0, !is_weak,
                         row);
}

// The rows of the batch that are on the page, in order. Counts the rest in `report`.
Positions choose_shown_rows(const ReportRequest& request, const std::vector<Verdict>& verdicts,
                            const std::vector<Task>& tasks, page::Report& report) {
  // A patient of a long table has hundreds of ordinary lines.
  const bool needs_task = report.scope == page::Scope::flagged ||
                          (request.model.schema.is_long() && !request.page.selection.rows);
  std::vector<bool> is_shown(verdicts.size(), !needs_task);
  for (const Task& task : tasks) is_shown[task.row] = true;
  Positions rows = positions_where(verdicts.size(), [&](uint32_t row) { return is_shown[row]; });
  const size_t top = request.page.top.value_or(needs_task ? most_listed_rows : most_cards);
  const size_t shown = std::min(top, rows.size());
  std::partial_sort(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(shown), rows.end(),
                    [&](uint32_t a, uint32_t b) {
                      return urgency(report, verdicts[a], a) < urgency(report, verdicts[b], b);
                    });
  report.left_off = rows.size() - shown;
  rows.resize(shown);
  return rows;
}

// Empty unless all the rows have one id.
std::string sole_patient(const Rows& rows) {
  if (!rows.id || rows.size() == 0) return "";
  const auto first = id_key(*rows.id, 0);
  for (size_t row = 1; first && row < rows.size(); ++row) {
    if (id_key(*rows.id, row) != first) return "";
  }
  return first ? rows.id->text(0) : "";
}

page::Report start_report(const ReportRequest& request, const Rows& rows) {
  const Schema& schema = request.model.schema;
  page::Report report;
  report.origin = request.page.origin;
  report.method = request.model.fit_options().detection.method->name;
  report.training_rows = request.model.rows.size();
  report.of_training_rows = request.table == nullptr;
  for (const std::string& column : schema.by) report.by.push_back(request.label(column));
  if (schema.id) report.id_name = request.label(*schema.id);
  if (schema.time) report.time_name = request.label(*schema.time);
  if (schema.outcome) report.outcome_name = request.label(*schema.outcome);
  for (const ContextColumn& column : request.context_columns)
    report.context_names.emplace_back(request.label(column.name), column.name);
  report.is_long = schema.is_long();
  report.has_history = request.model.history.has_value();
  report.levels = request.explain.levels;
  report.discreet = request.wording.discreet;
  report.numbers_by_place = !request.keys.value_or(true);
  report.columns_chosen = request.explain.features.size() < used_features(schema).size();
  report.scope = report_scope(request);
  report.patient = sole_patient(rows);
  const char* kind = request.model.case_base ? "Case report" : "Unusual rows";
  report.title = request.page.title.value_or(
      report.patient.empty() ? kind : concat("Report on ", report.id_name, " ", report.patient));
  return report;
}

// Of the shown rows, those that get a card.
Positions rows_with_cards(const Schema& schema, page::Scope scope,
                          const std::vector<Verdict>& verdicts, Positions rows) {
  if (scope != page::Scope::flagged) return rows;
  const auto has_no_chart = [&](uint32_t row) { return !verdicts[row].is_judged(); };
  rows.erase(std::remove_if(rows.begin(), rows.end(), has_no_chart), rows.end());
  const size_t width = schema.is_long() ? 1 : schema.features.size();
  rows.resize(
      std::min(rows.size(), std::clamp(most_card_cells / width, written_findings, most_cards)));
  return rows;
}

// Ties each finding to the card of its row, and gives the card its history.
void join_findings(const ReportRequest& request, const Batch& whole, const Batch& batch,
                   const Positions& carded, const std::vector<Task>& tasks, page::Report& report,
                   const Context& context) {
  std::unordered_map<uint32_t, size_t> card_of;
  for (size_t i = 0; i < carded.size(); ++i) card_of.emplace(carded[i], i);
  std::vector<Suspect> suspects;
  for (size_t i = 0; i < tasks.size(); ++i) {
    const auto found = card_of.find(tasks[i].row);
    if (found == card_of.end()) continue;
    page::Card& card = report.cards[found->second];
    report.findings[i].card = found->second;
    if (!card.verdict.outlier) card.findings.push_back(report.findings[i].reason);
    if (!tasks[i].cell || tasks[i].cell->kind == FindingKind::duplicate) continue;
    const size_t reach = found->second < report.written_cards
                             ? longest_reach
                             : std::clamp<size_t>(packed_reach / tasks.size(), 4, longest_reach);
    suspects.push_back({batch.positions[tasks[i].row], tasks[i].cell->feature, reach, &card});
  }
  report_histories(request, whole, suspects, context);
}

}  // namespace

std::string report(const Model& model, const Table* table, Options& options, Context& context) {
  const ReportRequest request = ReportRequest::read(model, table, options);
  options.finish();

  const Batch whole = read_report_rows(model, table, context);
  std::optional<Batch> selected;
  if (request.page.selection.is_given())
    selected = whole.select(model, request.page.selection, context);
  const Batch& batch = selected ? *selected : whole;

  const std::vector<Verdict> verdicts = judge(model, batch, context);
  page::Report report = start_report(request, batch.rows);
  report.overview = report_overview(request, verdicts);
  for (std::string& note : report.overview.notes) note = options.host().note(note);
  // A chosen row's flag is as doubtful as the batch that it came in.
  if (table != nullptr) report.overview.warnings = report_warnings(request, whole.rows, context);
  if (table != nullptr) report.overview.stray_text = count_stray_text(request, batch);
  if (report.scope == page::Scope::cases) {
    const Decisions decisions =
        propose(model, batch, read_decision(model), Breakdown::none, context);
    for (const Decision& row : decisions.rows) {
      report.overview.statuses.push_back(row.status);
      report.overview.are_weak.push_back(row.confidence < page::firm_confidence);
    }
  }

  auto [tasks, reviewed] = list_tasks(request, batch, verdicts, context);
  report.reviewed = reviewed;
  const Positions rows = choose_shown_rows(request, verdicts, tasks, report);
  const std::unordered_set<uint32_t> listed(rows.begin(), rows.end());
  const auto is_left_off = [&](const Task& task) { return listed.count(task.row) == 0; };
  tasks.erase(std::remove_if(tasks.begin(), tasks.end(), is_left_off), tasks.end());
  report.findings = report_findings(request, batch, verdicts, tasks, context);

  const Positions carded = rows_with_cards(model.schema, report.scope, verdicts, rows);
  report.written_cards = carded.size();
  if (report.scope != page::Scope::chosen) {
    report.written_cards = std::min(
        carded.size(), report.scope == page::Scope::cases ? written_cases : written_findings);
  }
  if (!carded.empty()) {
    const Batch shown = batch.take(carded);
    report.cards = report.is_long ? report_line_cards(request, whole, shown.positions, context)
                                  : report_cards(request, shown, context);
    if (model.case_base) report_proposals(request, shown, report.cards, context);
    if (!report.discreet) report_precedents(request, shown, report.cards, context);
    join_findings(request, whole, batch, carded, tasks, report, context);
  }
  return page::render(report);
}

}  // namespace odx
