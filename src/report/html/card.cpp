// One row of the table: its verdict in words, its proposal, its bars and its precedents.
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

const char* verdict_word(const Verdict& verdict) {
  if (!verdict.is_judged()) return "Not judged";
  return verdict.outlier ? "Flagged" : "Not flagged";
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
  html.add("</h3><b class='verdict'>", verdict_word(card.verdict), "</b></header>\n");
  if (card.facts.empty()) return;
  html.add("<ul class='names'>");
  for (const Fact& fact : card.facts) html.add("<li>", fact.name, ": ", fact.value, "</li> ");
  html.add("</ul>\n");
}

void add_verdict(Html& html, const Report& report, const Card& card) {
  if (!card.verdict.is_judged()) {
    html.add("<p class='sentence'>This row is not judged: ");
    const char* lack = report.of_lines ? "it has no result, or its test is too rare"
                                       : "too many of its values are missing";
    html.add(card.has_peers ? lack : "its subgroup is unknown or too small");
    html.add(". That does not mean that it is ordinary.</p>\n");
  } else if (card.verdict.outlier) {
    html.add("<p class='sentence'>", card.reason, "</p><p class='aside'>",
             rarity_text(card.verdict.p_value), "</p>\n");
  } else {
    html.add("<p class='sentence'>This row is not flagged.</p><p class='aside'>",
             rarity_text(card.verdict.p_value), " Most ordinary rows have some long bar.</p>\n");
  }
  for (const std::string& note : card.notes) html.add("<p class='note'>", note, "</p>\n");
}

const char* refusal_text(Status status) {
  if (status == Status::no_precedent) return "this case is unlike the past cases.";
  if (status == Status::ambiguous) return "no outcome is clearly ahead of the others.";
  return "too many of the values that decide the outcome are missing.";
}

void add_proposal(Html& html, const Report& report, const Proposal& proposal) {
  html.add("<div class='proposal'><p class='sentence'>");
  if (proposal.status == Status::ok) {
    html.add("Proposed ", report.outcome_name, ": <b>", proposal.outcome, "</b>");
    if (!is_missing(proposal.confidence)) {
      html.add(" <small>(confidence ", percent_text(proposal.confidence), ")</small>");
    }
  } else {
    html.add("<b>No ", report.outcome_name, " is proposed:</b> ", refusal_text(proposal.status));
  }
  html.add("</p>\n");
  if (!proposal.vote.empty()) {
    html.add("<p class='aside'>The vote, from ", count_text(proposal.voters, "past patient"),
             ":</p>");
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

void add_precedents(Html& html, const TextTable& precedents) {
  if (precedents.lines.empty()) return;
  html.add("<h4>The most similar rows</h4>");
  begin_table(html, "numbers precedents", precedents.headings);
  for (const auto& line : precedents.lines) {
    html.add("<tr>");
    for (const std::string& cell : line) html.add("<td>", cell, "</td>");
    html.add("</tr>\n");
  }
  end_table(html);
}

}  // namespace

void add_card(Html& html, const Report& report, const Card& card) {
  html.add("<article", card.verdict.outlier ? " data-flagged" : "", ">");
  add_card_heading(html, report, card);
  if (card.proposal) add_proposal(html, report, *card.proposal);
  add_verdict(html, report, card);
  add_bars(html, report, card);
  add_precedents(html, card.precedents);
  html.add("</article>\n");
}

}  // namespace odx::page
