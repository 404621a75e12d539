// One row of the table: its verdict in words, its proposal, its charts and its precedents.
#include <cmath>

#include "base/error.hpp"
#include "report/html/sections.hpp"

namespace odx::page {
namespace {

// To one significant digit, which is all that a modelled tail can claim.
std::string rarity_text(double p_value) {
  if (p_value >= 0.095) return concat(percent_text(p_value), " of ordinary rows are this unusual.");
  if (!(p_value >= 1e-6)) return "Fewer than 1 ordinary row in a million is this unusual.";
  const double unit = std::pow(10, std::floor(std::log10(1 / p_value)));
  const double odds = std::round(1 / p_value / unit) * unit;
  return concat("About 1 ordinary row in ", count_text(static_cast<size_t>(odds)),
                " is this unusual.");
}

bool is_declined(const Card& card) { return card.proposal && card.proposal->is_declined(); }

const char* verdict_word(const Card& card) {
  if (is_declined(card)) return card.verdict.outlier ? "Declined and flagged" : "Declined";
  if (card.verdict.outlier) return "Flagged";
  if (card.proposal && card.proposal->is_weak()) return "Weak proposal";
  if (!card.verdict.is_judged()) return "Not judged";
  return card.findings.empty() ? "Not flagged" : "To check";
}

void add_card_heading(Html& html, const Report& report, const Card& card) {
  html.add("<header><h3>");
  const bool by_place = report.numbers_by_place && report.of_training_rows;
  const std::string number = concat(card.label.row, by_place ? " at the fit (not a rowid)" : "");
  if (card.label.id.empty()) {
    html.add(by_place ? "Place " : "Row ", number);
  } else {
    html.add("<small>", report.id_name, "</small> <bdi>", card.label.id, "</bdi> <small>",
             by_place ? "place " : "row ", number, "</small>");
  }
  html.add("</h3><b class='verdict'>", verdict_word(card), "</b></header>\n");
  if (card.facts.empty() && card.label.time.empty() && card.label.context.empty()) return;
  html.add("<ul class='names'>");
  if (!card.label.time.empty()) html.add("<li>", report.time_name, ": ", card.label.time, "</li> ");
  for (size_t i = 0; i < card.label.context.size(); ++i)
    html.add("<li>", report.context_names[i].shown, ": ", card.label.context[i], "</li> ");
  for (const Fact& fact : card.facts) html.add("<li>", fact.name, ": ", fact.value, "</li> ");
  html.add("</ul>\n");
}

void add_verdict(Html& html, const Card& card) {
  if (!card.verdict.is_judged()) {
    html.add("<p class='sentence'>This row is not judged");
    for (const std::string& finding : card.findings) html.add(": ", finding);
    html.add(". That does not mean that it is ordinary.</p>\n");
  } else if (card.verdict.outlier || !card.findings.empty()) {
    if (!card.reason.empty()) html.add("<p class='sentence'>", card.reason, "</p>");
    for (const std::string& finding : card.findings)
      html.add("<p class='sentence'>", finding, ".</p>");
    if (card.verdict.outlier)
      html.add("<p class='aside'>", rarity_text(card.verdict.p_value), "</p>\n");
  } else if (!card.proposal || !(card.proposal->is_declined() || card.proposal->is_weak())) {
    html.add("<p class='sentence'>This row is not flagged.</p><p class='aside'>",
             rarity_text(card.verdict.p_value), " Most ordinary rows have some long bar.</p>\n");
  }
  for (const std::string& note : card.notes) html.add("<p class='note'>", note, "</p>\n");
}

void add_history(Html& html, const Report& report, const History& history) {
  html.add("<div class='history'><h4>", history.name,
           report.time_name.empty() ? " in this patient’s rows" : " over time", "</h4>");
  begin_figure(html, "history");
  begin_table(html, "numbers",
              {report.time_name.empty() ? "Order" : report.time_name,
               history.unit.empty() ? "Value" : history.unit, "Expected", "From", "To"});
  for (size_t i = 0; i < history.points.size(); ++i) {
    const Point& point = history.points[i];
    html.add("<tr", i == history.suspect ? " data-suspect" : "", "><th>", point.time, "</th>");
    for (const std::string& figure : {point.value, point.expected, point.low, point.high})
      html.add("<td>", figure, "</td>");
    html.add("</tr>\n");
  }
  end_table(html);
  end_figure(html);
  if (history.left_off > 0) {
    html.add("<p class='aside'>Further off in time, and not shown: ",
             count_text(history.left_off, "value"), ".</p>");
  }
  html.add("</div>\n");
}

void add_estimate(Html& html, const Report& report, const Estimate& estimate) {
  if (is_missing(estimate.value)) {
    html.add("The estimate of ", report.outcome_name,
             " is withheld: too few patients are behind it.");
    return;
  }
  const auto end_text = [](double end) { return is_missing(end) ? "withheld" : figure_text(end); };
  html.add("Estimated ", report.outcome_name, ": <b>", figure_text(estimate.value),
           "</b> <small>(90% interval: ", end_text(estimate.low), " to ", end_text(estimate.high),
           ")</small>");
}

void add_arguments(Html& html, const char* heading, const std::vector<Argument>& arguments) {
  if (arguments.empty()) return;
  html.add("<p>", heading);
  for (const Argument& argument : arguments) {
    html.add(&argument == &arguments.front() ? ": <b>" : ", <b>", argument.name, "</b>");
    if (!argument.typical.empty()) html.add(" (the precedents have ", argument.typical, ")");
  }
  html.add(".</p>\n");
}

void add_proposal(Html& html, const Report& report, const Proposal& proposal) {
  html.add("<div class='proposal'><p class='sentence'>");
  if (proposal.estimate) {
    add_estimate(html, report, *proposal.estimate);
  } else if (proposal.status == Status::ok) {
    html.add(proposal.is_weak() ? "Weakly proposed " : "Proposed ", report.outcome_name, ": <b>",
             proposal.outcome, "</b>");
    if (!is_missing(proposal.confidence)) {
      html.add(" <small>(confidence ", percent_text(proposal.confidence), ")</small>");
    }
  } else {
    html.add("<b>No ", report.outcome_name, " is proposed:</b> ", refusal_text(proposal.status),
             ".");
  }
  html.add("</p>\n");
  if (!proposal.note.empty()) {
    html.add("<p>", proposal.is_declined() ? "The reason: " : "Take care: ", proposal.note,
             ".</p>\n");
  }
  if (proposal.is_weak())
    html.add("<p>More than one in four proposals like this one are wrong.</p>\n");
  add_arguments(html, proposal.estimate ? "Raised by" : "Supported by", proposal.supporting);
  add_arguments(html, proposal.estimate ? "Lowered by" : "Opposed by", proposal.opposing);
  if (!proposal.vote.empty()) {
    html.add("<p class='aside'>Estimated probabilities, from ",
             count_text(proposal.voters, "past patient"), " and the case base as a whole:</p>");
    std::vector<Meter> meters;
    meters.reserve(proposal.vote.size());
    for (const Share& share : proposal.vote) {
      meters.push_back({share.label, percent_text(share.amount), share.amount});
    }
    add_meters(html, meters);
  } else if (proposal.voters > 0) {
    html.add("<p class='aside'>The vote is withheld: too few patients are behind it.</p>");
  }
  html.add("</div>\n");
}

void add_precedents(Html& html, const Card& card) {
  const TextTable& precedents = card.precedents;
  if (precedents.lines.empty()) return;
  html.add("<h4>The most similar rows</h4>");
  if (is_declined(card)) {
    html.add("<p class='note'>These are only the nearest that there are. They are no ground for ",
             "a proposal, even where they agree.</p>");
  }
  begin_table(html, "numbers precedents", precedents.headings);
  for (const auto& line : precedents.lines) {
    html.add("<tr>");
    for (const std::string& cell : line) html.add("<td>", cell, "</td>");
    html.add("</tr>\n");
  }
  end_table(html);
}

}  // namespace

const char* refusal_text(Status status) {
  if (status == Status::no_precedent) return "this case is unlike the past cases";
  if (status == Status::ambiguous) return "no outcome is clearly ahead of the others";
  return "too many of the values that decide the outcome are missing";
}

const char* standing_word(const Proposal& proposal) {
  if (proposal.is_declined()) return "declined";
  return proposal.is_weak() ? "weak" : "proposed";
}

void add_card(Html& html, const Report& report, const Card& card, Extent extent) {
  html.add("<article", card.verdict.outlier ? " data-flagged" : "");
  if (card.proposal) html.add(" class='case ", standing_word(*card.proposal), "'");
  html.add(">");
  add_card_heading(html, report, card);
  if (card.proposal) add_proposal(html, report, *card.proposal);
  add_verdict(html, card);
  for (const History& history : card.histories) add_history(html, report, history);
  add_bars(html, report, card, extent);
  add_precedents(html, card);
  html.add("</article>\n");
}

}  // namespace odx::page
