// The page of a regression's diagnostics.
#include <cmath>

#include "base/error.hpp"
#include "report/html/sections.hpp"

namespace odx::page {
namespace {

void add_peaks(Html& html, const InfluenceReport& report) {
  if (report.peaks.empty() || report.cutoffs.empty()) return;
  const double lowest = *report.cutoffs.begin();
  const double highest = *report.cutoffs.rbegin();
  html.add("<section id='cooks' data-cutoffs='", exact_text(lowest), " ", exact_text(highest),
           "'><h2>Cook’s distance by row</h2><p class='aside'>How far the fitted line would move ",
           "if the row were left out. The cutoff is ", figure_text(lowest));
  if (highest > lowest) html.add(" to ", figure_text(highest), ", by subgroup");
  html.add(".");
  if (report.rows_per_peak > 1) {
    html.add(" Each point is the largest of ", count_text(report.rows_per_peak), " rows.");
  }
  html.add("</p>");
  begin_figure(html, "cooks");
  begin_table(html, "numbers", {"Row", "Cook’s distance", "Flagged"});
  for (const Peak& peak : report.peaks) {
    html.add("<tr><th>", concat(peak.row), "</th><td>", figure_text(peak.cooks_d), "</td><td>",
             peak.flagged ? "yes" : "no", "</td></tr>\n");
  }
  end_table(html);
  end_figure(html);
  html.add("</section>\n");
}

const char* influence_word(const InfluentialRow& row) {
  if (!row.flagged) return "not judged";
  return *row.flagged ? "flagged" : "not flagged";
}

void add_against_cutoff(Html& html, double figure, double cutoff) {
  html.add("<td", std::abs(figure) > cutoff ? " data-beyond" : "", ">", figure_text(figure),
           "</td><td>", figure_text(cutoff), "</td>");
}

void add_influential_rows(Html& html, const InfluenceReport& report) {
  if (report.listed.empty()) {
    html.add("<h2>No row is flagged</h2>\n");
    return;
  }
  html.add("<section id='rows'><h2>", report.rows_chosen ? "The chosen rows" : "Flagged rows",
           ", the most influential first</h2><p class='aside'>The studentised residual says by how "
           "many ",
           "standard errors a row lies off the line that the other rows give.");
  if (!report.studentised_cutoffs.empty()) {
    const double lowest = *report.studentised_cutoffs.begin();
    const double highest = *report.studentised_cutoffs.rbegin();
    html.add(" <b>Beyond ±", figure_text(lowest));
    if (highest > lowest) html.add(" to ±", figure_text(highest), ", by subgroup,");
    html.add(" it flags the row</b>, whatever its Cook’s distance.");
  }
  html.add(" The residual is the row’s value less the fitted one. Leverage says how unusual its ",
           "predictors are. DFFITS and DFBETAS say by how many standard errors it moves its own ",
           "fitted value and the most affected coefficient.</p>");
  begin_table(html, "numbers",
              {"Row", "Verdict", "Studentised residual", "Its cutoff", "Cook’s distance",
               "Its cutoff", "Residual", "Leverage", "DFFITS", "DFBETAS"});
  for (const InfluentialRow& row : report.listed) {
    html.add("<tr><th>", concat(row.label.row));
    if (!row.label.id.empty()) html.add(" (<bdi>", row.label.id, "</bdi>)");
    html.add("</th><td>", influence_word(row), "</td>");
    add_against_cutoff(html, row.studentised, row.studentised_cutoff);
    add_against_cutoff(html, row.cooks_d, row.cutoff);
    for (const double figure : {row.residual, row.leverage, row.dffits, row.dfbetas}) {
      html.add("<td>", figure_text(figure), "</td>");
    }
    html.add("</tr>\n");
  }
  end_table(html);
  add_left_off(html, report.left_off, report.rows_chosen ? "row" : "flagged row");
  html.add("</section>\n");
}

}  // namespace

std::string render(const InfluenceReport& report) {
  Html html;
  add_origin(html, report.origin);
  if (!report.regression.empty())
    html.add("<p class='headline'>The regression of ", report.regression, ".</p>\n");
  html.add("<p class='lead'>Which rows pull a regression towards themselves, or lie far from it. ",
           "A flag marks a row as worth a look. It does not prove an error.</p>\n");
  add_tiles(html,
            {{report.rows, report.rows == 1 ? "row" : "rows", ""},
             {report.flagged, "flagged", ""},
             {report.unjudged, "not judged", report.unjudged > 0 ? "a value is missing" : ""}});
  add_peaks(html, report);
  add_influential_rows(html, report);
  html.add("<footer>Made by odx. This page holds the ids of the rows that it lists, and of no ",
           "other row.</footer>\n");
  return whole_page(report.title, html);
}

}  // namespace odx::page
