#include "base/error.hpp"
#include "report/html/sections.hpp"

namespace odx::page {
namespace {

void add_lead(Html& html, const Report& report) {
  const size_t rows = report.overview.rows;
  html.add("<p class='lead'>");
  if (report.scope == Scope::chosen) {
    html.add(count_text(rows, "chosen row"));
  } else if (report.of_training_rows) {
    html.add("Each row");
  } else {
    html.add(count_text(rows, "new row"));
  }
  html.add(", compared with the ", report.of_training_rows ? "rest of a table of " : "",
           count_text(report.training_rows, report.of_training_rows ? "row" : "earlier row"));
  if (!report.by.empty()) html.add(", within subgroups by ", quoted_list(report.by));
  if (report.has_history) html.add(", and with its patient’s other rows");
  html.add(". A flag marks a row as unusual and worth a look. It does not prove an error.</p>\n");
}

std::string cards_heading(const Report& report) {
  if (report.scope == Scope::flagged) return "Flagged rows, the most unusual first";
  if (report.scope == Scope::cases) return "The cases, those that need a look first";
  return report.cards.size() == 1 ? "The chosen row" : "The chosen rows, the most unusual first";
}

void add_cards(Html& html, const Report& report) {
  if (report.cards.empty()) {
    html.add("<h2>", report.overview.rows == 0 ? "There are no rows" : "No row is flagged",
             "</h2>\n");
    return;
  }
  html.add("<section id='rows'><h2>", cards_heading(report), "</h2>\n");
  if (report.left_off > 0) {
    html.add("<p>The first ", count_text(report.cards.size()), " of ",
             count_text(report.cards.size() + report.left_off), ".</p>\n");
  }
  add_key(html, report);
  for (const Card& card : report.cards) add_card(html, report, card);
  add_left_off(html, report.left_off, report.scope == Scope::flagged ? "flagged row" : "row");
  html.add("</section>\n");
}

void add_footer(Html& html, const Report& report) {
  html.add("<footer>Made by odx, with the method <code>", report.method, "</code>. ");
  if (report.discreet && report.has_history) {
    html.add("This page holds data of the patients that it shows, and of no other.");
  } else if (report.discreet) {
    html.add("This page holds data of the rows that it shows, and of no other row.");
  } else {
    html.add("<b>This page also holds data of other patients: the most similar rows.</b>");
  }
  html.add("</footer>\n");
}

}  // namespace

std::string render(const Report& report) {
  Html html;
  add_lead(html, report);
  add_overview(html, report);
  add_cards(html, report);
  add_footer(html, report);
  return whole_page(report.title, html);
}

}  // namespace odx::page
