// The proposals and precedents of a page. They come from the functions that the verbs use.
#include <algorithm>

#include "base/error.hpp"
#include "batch/cases.hpp"
#include "batch/decision_notes.hpp"
#include "report/content/report.hpp"

namespace odx {
namespace {

constexpr size_t most_vote_lines = 5;
constexpr size_t most_precedent_columns = 4;
constexpr size_t most_precedents = 10;

// Some outcomes go unnamed into one line: those far down the vote, those that few patients have,
// and in a vote of few patients all but the proposal.
std::vector<page::Share> vote_of(const ReportRequest& request, const double* chances,
                                 int32_t proposed, size_t voters, Crowds& crowds) {
  const std::vector<std::string>& outcomes = request.model.schema.outcomes.labels;
  const bool is_crowd = static_cast<double>(voters) >= fewest_patients_shown;
  std::vector<page::Share> vote;
  page::Share others{"other outcomes"};
  for (size_t code = 0; code < outcomes.size(); ++code) {
    const double share = chances[code];
    if (!(share >= 0.005)) continue;
    if (!request.wording.discreet || static_cast<int32_t>(code) == proposed ||
        (is_crowd && crowds.has_outcome(code))) {
      vote.push_back({outcomes[code], share});
    } else {
      others.amount += share;
    }
  }
  std::stable_sort(vote.begin(), vote.end(),
                   [](const auto& a, const auto& b) { return a.amount > b.amount; });
  for (; vote.size() > most_vote_lines; vote.pop_back()) others.amount += vote.back().amount;
  if (others.amount > 0 && !vote.empty()) vote.push_back(others);
  return vote;
}

// The columns that did most to make the match: a case base's heaviest among those that the row has.
// Without an outcome, they are those in which the row stands out.
std::vector<page::Bar> matching_columns(const Model& model, std::vector<page::Bar> bars) {
  if (model.case_base) {
    const auto stake = [&](const page::Bar& bar) {
      return bar.value ? model.case_base->stakes()[bar.feature] : -1;
    };
    std::stable_sort(bars.begin(), bars.end(),
                     [&](const page::Bar& a, const page::Bar& b) { return stake(a) > stake(b); });
  }
  bars.resize(std::min(bars.size(), most_precedent_columns));
  return bars;
}

page::TextTable precedent_table(const ReportRequest& request, const Batch& precedents,
                                const std::vector<page::Bar>& bars, const Context& context) {
  const Schema& schema = request.model.schema;
  const Rows& rows = precedents.rows;
  page::TextTable table;
  table.lines.resize(precedents.size());
  const auto add_column = [&](const std::string& heading, const auto& cell) {
    table.headings.push_back(heading);
    for (size_t i = 0; i < precedents.size(); ++i) table.lines[i].push_back(cell(i));
  };
  add_column(request.keys.value_or(true) ? "Row" : "Place at the fit",
             [&](size_t i) { return concat(request.row_label(precedents, i, context).row); });
  if (rows.id) add_column(request.label(*schema.id), [&](size_t i) { return rows.id->text(i); });
  if (schema.outcome) {
    add_column(request.label(*schema.outcome),
               [&](size_t i) { return outcome_text(schema, rows, i); });
  }
  if (rows.effect) {
    add_column(request.label(*schema.effect), [&](size_t i) { return rows.effect->text(i); });
  }
  for (const page::Bar& bar : matching_columns(request.model, bars)) {
    const size_t feature = bar.feature;
    add_column(bar.name, [&](size_t i) {
      const double value = rows.cell(i, feature);
      return is_missing(value) ? "missing" : value_text(schema, rows, feature, value);
    });
  }
  return table;
}

}  // namespace

void report_proposals(const ReportRequest& request, const Batch& shown,
                      std::vector<page::Card>& cards, Context& context) {
  const Model& model = request.model;
  const Queries queries = shown.queries(model, false);
  const Decisions decisions = propose(model, shown, read_decision(model), Breakdown::all, context);
  const Array<int64_t> voters = patients_behind(model, queries, context);
  const DecisionNotes notes(model, request.wording.names);
  Crowds crowds(model);
  for (size_t row = 0; row < cards.size(); ++row) {
    const Decision& decision = decisions.rows[row];
    const int32_t proposed = decision.status == Status::ok ? decision.best : missing_code;
    page::Proposal& proposal = cards[row].proposal.emplace();
    proposal.status = decision.status;
    proposal.note = notes.of((*shown.rows.values)[row], decision);
    if (model.estimator) continue;
    proposal.outcome = model.schema.outcomes.column("", {proposed}).text(0);
    proposal.confidence = decision.confidence;
    // A vote on too little, or from far-off cases, would be read as a proposal after all.
    if (decision.status == Status::ok || decision.status == Status::ambiguous) {
      proposal.voters = static_cast<size_t>(voters[row]);
      proposal.vote = vote_of(request, decisions.chances[row], proposed, proposal.voters, crowds);
    }
    const double* chances = decisions.chances[row];
    const auto is_likelier = [&](double chance) { return chance > chances[proposed]; };
    if (proposed != missing_code &&
        std::any_of(chances, chances + decisions.chances.columns(), is_likelier)) {
      proposal.note += proposal.note.empty() ? "" : "; ";
      proposal.note +=
          "another outcome is likelier, but the model's costs, priors or thresholds favour this "
          "one";
    }
  }
  if (model.estimator) report_estimates(request, shown, decisions, voters, cards, context);
  report_arguments(request, shown, decisions, voters, cards, context);
}

void report_precedents(const ReportRequest& request, const Batch& shown,
                       std::vector<page::Card>& cards, Context& context) {
  const Listings listings = nearest_rows(request.model, shown, std::nullopt, context);
  for (size_t row = 0; row < cards.size(); ++row) {
    Positions listed;
    for (const Neighbour& neighbour : listings[row]) {
      if (listed.size() < most_precedents) listed.push_back(neighbour.row);
    }
    const Batch precedents{true, listed, request.model.rows.take(listed)};
    cards[row].precedents = precedent_table(request, precedents, cards[row].bars, context);
  }
}

}  // namespace odx
