// The figures of one row, column by column. The script draws the bars from this very table.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "report/html/sections.hpp"

namespace odx::page {
namespace {

constexpr size_t usual_bars = 6;
constexpr size_t most_bars = 12;
constexpr size_t most_chosen_bars = 40;
constexpr size_t most_other_lines = 250;
constexpr size_t most_missing_names = 15;

struct BandName {
  const char* code;
  const char* word;  // "normal" would read as a clinical verdict
};
constexpr std::array<BandName, 3> band_names = {
    {{"normal", "ordinary"}, {"warning", "unusual"}, {"extreme", "extreme"}}};

struct Lines {
  std::vector<const Bar*> charted;
  std::vector<const Bar*> others;
};

// Every column if they are few. Otherwise the leading ones, and the extreme ones further down.
Lines split_lines(const std::vector<Bar>& bars, bool columns_chosen, Extent extent) {
  size_t room = columns_chosen ? most_chosen_bars : most_bars;
  if (extent == Extent::brief) room = usual_bars;
  const size_t leading = columns_chosen ? room : usual_bars;
  Lines lines;
  for (const Bar& bar : bars) {
    const size_t taken = lines.charted.size();
    const bool stands_out = bar.band == Band::extreme && taken < room;
    const bool is_charted = bars.size() <= room || taken < leading || stands_out;
    (is_charted ? lines.charted : lines.others).push_back(&bar);
  }
  return lines;
}

void add_line(Html& html, const Bar& bar) {
  BandName band{"none", bar.value ? "not compared" : "missing"};
  if (bar.band) band = band_names.at(static_cast<size_t>(*bar.band));
  std::string expected = bar.expected.empty() ? "–" : bar.expected;
  if (bar.withheld) expected = "withheld";
  html.add("<tr class='", band.code, "'><th>", bar.name, "</th><td>", bar.value.value_or("missing"),
           "</td><td>", expected, "</td><td>", band.word, "</td>");
  for (const double figure : {bar.deviation, bar.cutoff_warning, bar.cutoff_extreme}) {
    html.add("<td>", figure_text(figure), "</td>");
  }
  html.add("<td>", is_missing(bar.share) ? "–" : percent_text(bar.share), "</td></tr>\n");
}

void add_lines(Html& html, const std::vector<const Bar*>& bars) {
  begin_table(html, "numbers bars",
              {"Column", "Value", "Expected", "Reading", "Deviation", "Unusual above",
               "Extreme above", "Share of score"});
  for (const Bar* bar : bars) add_line(html, *bar);
  end_table(html);
}

void add_other_lines(Html& html, std::vector<const Bar*> others) {
  if (others.empty()) return;
  const size_t count = others.size();
  others.resize(std::min(count, most_other_lines));
  html.add("<details><summary>", count_text(count, "more column"), "</summary>");
  add_lines(html, others);
  if (others.size() < count) {
    html.add("<p class='aside'>", count_text(count - others.size()),
             " more are not listed. The option <code>columns</code> chooses which are.</p>");
  }
  html.add("</details>");
}

// What the chart leaves out must not pass for ordinary.
void add_uncharted(Html& html, const std::vector<const Bar*>& others) {
  std::vector<std::string> missing;
  std::array<size_t, band_names.size()> in_band{};
  for (const Bar* bar : others) {
    if (!bar->value) missing.push_back(bar->name);
    if (bar->band) ++in_band.at(static_cast<size_t>(*bar->band));
  }
  std::string counts;
  for (size_t band = in_band.size(); band-- > 0;) {
    if (in_band.at(band) == 0) continue;
    counts += concat(counts.empty() ? "" : ", ", count_text(in_band.at(band)), " ",
                     band_names.at(band).word);
  }
  if (counts.empty() && missing.empty()) return;
  html.add("<p class='aside'>");
  if (!counts.empty()) html.add("Other columns: ", counts, ". ");
  if (!missing.empty()) html.add("<b>Missing:</b> ", quoted_list(missing, most_missing_names), ".");
  html.add("</p>\n");
}

// Of a row that has nothing to chart.
void add_plain_values(Html& html, const std::vector<Bar>& bars) {
  std::vector<const Bar*> all;
  html.add("<ul class='names'>");
  for (const Bar& bar : bars) {
    if (bar.value) html.add("<li>", bar.name, ": ", *bar.value, "</li> ");
    all.push_back(&bar);
  }
  html.add("</ul>\n");
  add_uncharted(html, all);
}

bool any_withheld(const Report& report) {
  return std::any_of(report.cards.begin(), report.cards.end(), [](const Card& card) {
    return std::any_of(card.bars.begin(), card.bars.end(),
                       [](const Bar& bar) { return bar.withheld; });
  });
}

}  // namespace

void add_bars(Html& html, const Report& report, const Card& card, Extent extent) {
  if (!card.verdict.is_judged()) {
    add_plain_values(html, card.bars);
    return;
  }
  const Lines lines = split_lines(card.bars, report.columns_chosen, extent);
  begin_figure(html, "bars");
  add_lines(html, lines.charted);
  if (extent == Extent::full) add_other_lines(html, lines.others);
  end_figure(html);
  add_uncharted(html, lines.others);
}

void add_key(Html& html, const Report& report) {
  html.add("<div class='key small'><p>A bar shows how far a value lies from the one expected for ",
           "this row. Expected values come from the table itself: they are not clinical reference ",
           "ranges.</p><ul><li><i class='normal'></i> <b>ordinary</b></li>",
           "<li><i class='warning'></i> <b>unusual</b>: past the thin mark, further off than ",
           rounded_text(100 * report.levels[0], 6), "% of rows</li>",
           "<li><i class='extreme'></i> <b>extreme</b>: past the thick mark, further off than ",
           rounded_text(100 * report.levels[1], 6), "%</li></ul>");
  if (any_withheld(report)) {
    html.add("<p>An expected value is <b>withheld</b> when fewer than ",
             exact_text(fewest_patients_shown), " patients are behind it, since it would give ",
             "their data away. Its bar is hollow, and shows only which marks it has passed.</p>");
  }
  html.add("</div>\n");
}

}  // namespace odx::page
