// The proposals and precedents of a page. They come from the verbs, so that the two always agree.
#include <algorithm>

#include "base/error.hpp"
#include "report/content/report.hpp"
#include "verbs/verbs.hpp"

namespace odx {
namespace {

constexpr size_t most_vote_lines = 5;
constexpr size_t most_precedent_columns = 4;
constexpr size_t most_precedents = 10;

// Options that ask a verb for these rows, and then for `more`.
Options options_for_rows(const Batch& rows, const Context& context, const char* more = "") {
  std::string list;
  for (const uint32_t position : rows.positions) {
    list += concat(list.empty() ? "" : ",", position + context.first_row);
  }
  return Options::parse(concat(R"({"rows": [)", list, "]", more, "}"));
}

page::Decision decision_of(const std::string& status) {
  if (status == "ok") return page::Decision::ok;
  if (status == "no_precedent") return page::Decision::no_precedent;
  return status == "ambiguous" ? page::Decision::ambiguous : page::Decision::insufficient_data;
}

// Some outcomes go unnamed into one line: those far down the vote, those that few patients have,
// and in a vote of few patients all but the proposal.
std::vector<page::Share> vote_of(const ReportRequest& request, const Table& classes, size_t row,
                                 Crowds& crowds) {
  const std::vector<std::string>& outcomes = request.model.schema.outcomes.labels;
  const std::string proposed = classes.find("class")->text(row);
  const bool is_crowd =
      static_cast<double>(classes.find("patients")->integers[row]) >= fewest_patients_shown;
  std::vector<page::Share> vote;
  page::Share others{"other outcomes"};
  for (size_t code = 0; code < outcomes.size(); ++code) {
    const double share = classes.find("vote_" + outcomes[code])->reals[row];
    if (!(share >= 0.005)) continue;
    if (!request.wording.discreet || outcomes[code] == proposed ||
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

// The training rows that `neighbours` lists for each row of `shown`, the nearest first.
std::vector<Positions> listed_precedents(const ReportRequest& request, const Batch& shown,
                                         Context& context) {
  Options options = options_for_rows(shown, context);
  const Table found = neighbours(request.model, request.table, options, context);
  std::map<int64_t, Positions> by_row;
  for (size_t i = 0; i < found.rows; ++i) {
    const int64_t neighbour = found.find("neighbour_row")->integers[i];
    Positions& listed = by_row[found.find("row")->integers[i] - context.first_row];
    if (found.find("rank")->integers[i] == 1) listed.clear();  // a row may be chosen twice
    if (neighbour == missing_integer || listed.size() == most_precedents) continue;
    listed.push_back(static_cast<uint32_t>(neighbour - context.first_row));
  }
  std::vector<Positions> lists;
  lists.reserve(shown.size());
  for (const uint32_t position : shown.positions) lists.push_back(by_row[position]);
  return lists;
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
    add_column(request.label(*schema.outcome), [&](size_t i) {
      return rows.outcome[i] == missing_code ? "" : schema.outcomes.labels[rows.outcome[i]];
    });
  }
  if (rows.effect) {
    add_column(request.label(*schema.effect), [&](size_t i) { return rows.effect->text(i); });
  }
  for (const page::Bar& bar : matching_columns(request.model, bars)) {
    const size_t feature = bar.feature;
    add_column(bar.name, [&](size_t i) {
      const double value = (*rows.values)[i][feature];
      return is_missing(value) ? "missing" : value_text(schema, rows, feature, value);
    });
  }
  return table;
}

}  // namespace

std::vector<page::Decision> report_decisions(const ReportRequest& request, Context& context) {
  Options options = Options::parse("");
  const Table classes = classify(request.model, request.table, options, context);
  const Column& status = *classes.find("status");
  std::vector<page::Decision> decisions(classes.rows);
  for (size_t row = 0; row < classes.rows; ++row) decisions[row] = decision_of(status.text(row));
  return decisions;
}

void report_proposals(const ReportRequest& request, const Batch& shown,
                      std::vector<page::Card>& cards, Context& context) {
  Options options = options_for_rows(shown, context, R"(, "votes": true)");
  const Table classes = classify(request.model, request.table, options, context);
  Crowds crowds(request.model);
  for (size_t row = 0; row < cards.size(); ++row) {
    page::Proposal& proposal = cards[row].proposal.emplace();
    proposal.decision = decision_of(classes.find("status")->text(row));
    proposal.outcome = classes.find("class")->text(row);
    proposal.confidence = classes.find("confidence")->reals[row];
    // A vote on too little, or from far-off cases, would be read as a proposal after all.
    if (proposal.decision == page::Decision::ok || proposal.decision == page::Decision::ambiguous) {
      proposal.voters = static_cast<size_t>(classes.find("patients")->integers[row]);
      proposal.vote = vote_of(request, classes, row, crowds);
    }
  }
}

void report_precedents(const ReportRequest& request, const Batch& shown,
                       std::vector<page::Card>& cards, Context& context) {
  const std::vector<Positions> lists = listed_precedents(request, shown, context);
  for (size_t row = 0; row < cards.size(); ++row) {
    const Batch precedents{true, lists[row], request.model.rows.take(lists[row])};
    cards[row].precedents = precedent_table(request, precedents, cards[row].bars, context);
  }
}

}  // namespace odx
