#include "report/html/html.hpp"

#include <cmath>
#include <map>

#include "base/error.hpp"
#include "report/assets.hpp"

namespace odx::page {

void Html::add_text(std::string_view text) {
  for (const char letter : text) {
    switch (letter) {
      case '&':
        markup_ += "&amp;";
        break;
      case '<':
        markup_ += "&lt;";
        break;
      case '>':
        markup_ += "&gt;";
        break;
      case '"':
        markup_ += "&quot;";
        break;
      case '\'':
        markup_ += "&#39;";
        break;
      default:
        markup_ += letter;
    }
  }
}

void Html::add_data(std::string_view json) {
  markup_ += "<script type='application/json'>";
  for (const char letter : json) {
    // Nothing in the data may end the element, or open a comment in it.
    if (letter == '<') {
      markup_ += "\\u003c";
    } else {
      markup_ += letter;
    }
  }
  markup_ += "</script>";
}

std::string whole_page(const std::string& title, const Html& body) {
  Html heading;
  heading.add(title);
  // The policy names each script by its hash, so not even a blank may come between it and its tags.
  // The page's own comes first, so that the lists work before plotly has been read.
  std::vector<std::string_view> scripts = {"<script>", assets::script, "</script><script>"};
  scripts.insert(scripts.end(), assets::plotly);
  scripts.emplace_back("</script>");
  const std::map<std::string_view, std::vector<std::string_view>> slots = {
      {"title", {heading.markup()}},
      {"hashes", {assets::script_hashes}},
      {"style", {"<style>", assets::style, "</style>"}},
      {"body", {body.markup()}},
      {"licence", {assets::plotly_licence}},
      {"scripts", scripts}};

  // Only the frame is searched for slots, so a user's "{{body}}" stays text.
  std::string page;
  std::string_view rest = assets::frame;
  for (size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const size_t close = rest.find("}}", open);
    page += rest.substr(0, open);
    for (const auto piece : slots.at(rest.substr(open + 2, close - open - 2))) page += piece;
    rest.remove_prefix(close + 2);
  }
  page += rest;
  return page;
}

std::string count_text(size_t count) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string count_text(size_t count, std::string_view noun) {
  return concat(count_text(count), " ", noun, count == 1 ? "" : "s");
}

std::string percent_text(double share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share >= 0.995 && share < 1 - 1e-9) return ">99%";
  return concat(std::round(100 * share), "%");
}

std::string figure_text(double value) { return std::isnan(value) ? "–" : rounded_text(value, 3); }

void add_tiles(Html& html, const std::vector<Tile>& tiles) {
  html.add("<ul class='tiles'>");
  for (const Tile& tile : tiles) {
    html.add("<li><b>", count_text(tile.count), "</b> ", tile.label, " <small>", tile.detail,
             "</small></li>");
  }
  html.add("</ul>\n");
}

void add_meters(Html& html, const std::vector<Meter>& meters) {
  html.add("<table class='meters'>");
  for (const Meter& meter : meters) {
    html.add("<tr><th scope='row'>", meter.label, "</th><td>", meter.figure,
             "</td><td><span style='width:", exact_text(std::round(100 * meter.share)),
             "%'></span></td></tr>");
  }
  html.add("</table>\n");
}

void begin_table(Html& html, std::string_view kind, const std::vector<std::string>& headings) {
  html.add("<div class='scrolls'><table class='", kind, "'><thead><tr>");
  for (const std::string& heading : headings) html.add("<th>", heading, "</th>");
  html.add("</tr></thead><tbody>\n");
}

void end_table(Html& html) { html.add("</tbody></table></div>\n"); }

void begin_figure(Html& html, std::string_view chart) {
  html.add("<figure data-chart='", chart, "'><details open><summary>The figures</summary>");
}

void end_figure(Html& html) { html.add("</details></figure>\n"); }

void add_left_off(Html& html, size_t more, std::string_view noun) {
  if (more == 0) return;
  html.add("<p class='left-off'><b>", count_text(more, concat("more ", noun)),
           more == 1 ? " is" : " are",
           " not shown.</b> The option <code>top</code> sets how many are.</p>\n");
}

}  // namespace odx::page
