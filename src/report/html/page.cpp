// The order of a page's parts.
#include "base/error.hpp"
#include "report/html/sections.hpp"

namespace odx::page {
namespace {

constexpr size_t most_open_cards = 10;  // under a list that opens each of them
constexpr size_t most_headlines = 3;

void add_lead(Html& html, const Report& report) {
  const size_t rows = report.overview.rows;
  html.add("<p class='lead'>");
  if (!report.patient.empty()) {
    html.add(count_text(rows, "row"), " of ", report.id_name, " <bdi>", report.patient, "</bdi>");
  } else if (report.scope == Scope::chosen) {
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

// What a reader of one patient's page came for.
void add_headlines(Html& html, const Report& report) {
  if (report.findings.empty() && report.reviewed == 0)
    html.add("<p class='headline'>Nothing of this patient is flagged.</p>\n");
  for (size_t i = 0; i < std::min(report.findings.size(), most_headlines); ++i) {
    const Finding& finding = report.findings[i];
    if (finding.kind == "not_judged") break;
    html.add("<p class='headline found'>");
    if (!finding.label.time.empty()) html.add(report.time_name, " ", finding.label.time, ": ");
    html.add(finding.reason, ".</p>\n");
  }
}

std::string cards_heading(const Report& report) {
  const size_t count = report.written_cards;
  if (report.scope == Scope::chosen)
    return count == 1 ? "The chosen row" : "The chosen rows, the most unusual first";
  const char* noun = report.scope == Scope::cases ? "case" : "row";
  if (count == report.cards.size()) return concat("Each ", noun, " in full");
  return concat("The first ", count_text(count, noun), " in full");
}

void add_cards(Html& html, const Report& report) {
  if (report.cards.empty()) return;
  const bool is_folded = report.scope != Scope::chosen && report.written_cards > most_open_cards;
  html.add("<details id='rows' open", is_folded ? " data-folded" : "", "><summary><h2>",
           cards_heading(report), "</h2></summary>\n");
  for (size_t i = 0; i < report.written_cards; ++i)
    add_card(html, report, report.cards[i], Extent::full);
  html.add("</details>\n");
  add_key(html, report);
}

void add_absences(Html& html, const Report& report) {
  if (report.cards.empty() && report.findings.empty()) {
    const char* absence = report.reviewed > 0 ? "Nothing is left to review" : "No row is flagged";
    html.add("<h2>", report.overview.rows == 0 ? "There are no rows" : absence, "</h2>\n");
  }
  if (report.reviewed > 0) {
    html.add("<p class='aside'>Left out as reviewed: ", count_text(report.reviewed, "finding"),
             ".</p>\n");
  }
  add_left_off(html, report.left_off, "row");
  for (const auto& [column, count] : report.overview.stray_text) {
    html.add("<p class='note'>Not checked in ", column, ": ",
             count_text(static_cast<size_t>(count), "cell"),
             " with text in place of a number. The notes of <code>odx_score</code> name the "
             "rows.</p>\n");
  }
}

void add_footer(Html& html, const Report& report) {
  html.add("<footer>Made by odx, with the method <code>", report.method, "</code>. ");
  if (report.discreet) {
    html.add("This page holds data of the patients that it lists, and of no other patient.");
  } else {
    html.add("<b>This page also holds data of other patients: the most similar rows.</b>");
  }
  html.add("</footer>\n");
}

}  // namespace

std::string render(const Report& report) {
  Html html;
  add_origin(html, report.origin);
  const bool is_about_one = !report.patient.empty() || report.overview.rows == 1;
  if (is_about_one && report.overview.rows > 1) add_headlines(html, report);
  if (!is_about_one) {
    add_lead(html, report);
    add_counts(html, report);
  }
  add_warnings(html, report.overview.warnings);
  if (report.overview.rows == 1) add_cards(html, report);
  add_case_list(html, report);
  add_worklist(html, report);
  add_absences(html, report);
  if (!is_about_one) add_distributions(html, report.overview);
  if (report.overview.rows != 1) add_cards(html, report);
  if (is_about_one) {
    html.add("<h2>What was compared</h2>");
    add_lead(html, report);
    add_counts(html, report);
  }
  add_fit(html, report.overview);
  add_footer(html, report);
  add_packed_cards(html, report);
  return whole_page(report.title, html);
}

}  // namespace odx::page
