// What was scored, and how.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "report/html/sections.hpp"

namespace odx::page {
namespace {

constexpr size_t most_flag_columns = 7;
constexpr size_t most_open_lines = 8;  // a longer list is folded away

std::string chance_text(const Overview& overview) {
  if (overview.contamination) {
    return concat("set to flag ", figure_text(100 * *overview.contamination),
                  "% of the rows that it learned from");
  }
  if (!overview.alpha) return "too few other rows are near them";
  const double expected = *overview.alpha * static_cast<double>(overview.rows - overview.unjudged);
  if (expected < 1) return "fewer than 1 expected by chance";
  return concat("about ", count_text(static_cast<size_t>(std::round(expected))),
                " expected by chance");
}

void add_list(Html& html, const std::vector<std::string>& lines, size_t begin, size_t end) {
  html.add("<ul>");
  for (size_t i = begin; i < end; ++i) html.add("<li>", lines[i], "</li>\n");
  html.add("</ul>");
}

void add_notes(Html& html, const std::vector<std::string>& notes) {
  if (notes.empty()) return;
  const size_t open = std::min(notes.size(), most_open_lines);
  html.add("<section class='small'><h2>Notes on the table</h2>");
  add_list(html, notes, 0, open);
  if (open < notes.size()) {
    html.add("<details class='prints'><summary>", count_text(notes.size() - open, "more note"),
             "</summary>");
    add_list(html, notes, open, notes.size());
    html.add("</details>");
  }
  html.add("</section>\n");
}

void add_column_roles(Html& html, const Overview& overview) {
  html.add("<section class='small'><h2>Columns</h2><details class='prints'",
           overview.used.size() <= 5 * most_open_lines ? " open" : "", "><summary>",
           count_text(overview.used.size()), " used</summary><ul class='names'>");
  for (const std::string& name : overview.used) html.add("<li>", name, "</li> ");
  html.add("</ul></details>\n");
  if (!overview.set_aside.empty()) {
    html.add("<details open><summary>Set aside</summary><ul>");
    for (const Fact& column : overview.set_aside) {
      html.add("<li>", column.name, " <small>(", column.value, ")</small>", "</li>\n");
    }
    html.add("</ul></details>");
  }
  html.add("</section>\n");
}

void add_flags_by_column(Html& html, std::vector<Share> columns) {
  if (columns.empty()) return;
  if (columns.size() > most_flag_columns + 1) {
    Share others{count_text(columns.size() - most_flag_columns, "other column")};
    for (size_t i = most_flag_columns; i < columns.size(); ++i) others.amount += columns[i].amount;
    columns.resize(most_flag_columns);
    columns.push_back(others);
  }
  const double most = std::max(columns.front().amount, columns.back().amount);
  std::vector<Meter> meters;
  meters.reserve(columns.size());
  for (const Share& column : columns) {
    meters.push_back(
        {column.label, count_text(static_cast<size_t>(column.amount)), column.amount / most});
  }
  html.add("<section id='flags'><h2>Columns behind the flags</h2>",
           "<p class='aside'>Flagged rows, by the column that stands out most.</p>");
  add_meters(html, meters);
  html.add("</section>\n");
}

void add_spread(Html& html, const std::vector<Bin>& bins, double threshold) {
  if (bins.empty()) return;
  html.add("<section id='spread'><h2>Spread of scores</h2>",
           "<p class='aside'>The higher its score, the more unusual a row is.");
  if (std::isfinite(threshold)) {
    html.add(" Flags begin at <span id='threshold' data-score='", rounded_text(threshold, 6), "'>",
             rounded_text(threshold, 3), "</span>.");
  }
  html.add("</p>");
  begin_figure(html, "spread");
  begin_table(html, "numbers", {"Score", "Not flagged", "Flagged"});
  for (size_t i = 0; i < bins.size(); ++i) {
    const std::string from = rounded_text(bins[i].from, 6);
    html.add("<tr data-from='", from, "'><th>", from,
             i + 1 < bins.size() ? " to " + rounded_text(bins[i + 1].from, 6) : " or more",
             "</th><td>", count_text(bins[i].ordinary), "</td><td>", count_text(bins[i].flagged),
             "</td></tr>\n");
  }
  end_table(html);
  end_figure(html);
  html.add("</section>\n");
}

}  // namespace

void add_origin(Html& html, const Origin& origin) {
  html.add("<p class='origin'>");
  if (!origin.table.empty()) html.add("Table <b>", origin.table, "</b> · ");
  if (!origin.model.empty()) html.add("Model <b>", origin.model, "</b> · ");
  html.add("<time>", origin.date, "</time></p>\n");
}

void add_counts(Html& html, const Report& report) {
  const Overview& overview = report.overview;
  // Chance says nothing of rows that somebody picked.
  const std::string chance = report.scope == Scope::chosen ? "" : chance_text(overview);
  add_tiles(html, {{overview.rows, overview.rows == 1 ? "row" : "rows", ""},
                   {overview.flagged, "flagged", chance},
                   {overview.unjudged, "not judged",
                    overview.unjudged > 0 ? "too little data to tell" : ""}});
  if (overview.statuses.empty()) return;
  const auto count = [&](Status status) {
    return static_cast<size_t>(
        std::count(overview.statuses.begin(), overview.statuses.end(), status));
  };
  add_tiles(html, {{count(Status::ok), "with a proposal", ""},
                   {count(Status::no_precedent), "declined", "unlike the past cases"},
                   {count(Status::ambiguous), "declined", "no outcome is clearly ahead"},
                   {count(Status::insufficient_data), "declined", "too much is missing"}});
}

void add_warnings(Html& html, const std::vector<std::string>& warnings) {
  if (warnings.empty()) return;
  html.add("<section class='alert'><h2>Check this batch before you trust its flags</h2>");
  add_list(html, warnings, 0, warnings.size());
  html.add("</section>\n");
}

void add_distributions(Html& html, const Overview& overview) {
  html.add("<div class='pair'>");
  add_flags_by_column(html, overview.flags_by_column);
  add_spread(html, overview.spread, overview.threshold);
  html.add("</div>\n");
}

void add_fit(Html& html, const Overview& overview) {
  add_notes(html, overview.notes);
  add_column_roles(html, overview);
}

}  // namespace odx::page
