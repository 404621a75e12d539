// Thousands of cards in little room, and with nothing for the browser to lay out until one is
// opened. Their markup is cut into runs of tags and runs of text. Each distinct piece is stored
// once, and a card is the list of its pieces' numbers; assets/cards.js puts it together again.
#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "report/html/sections.hpp"

namespace odx::page {
namespace {

// Text is escaped, so every angle bracket belongs to a tag.
size_t piece_length(std::string_view markup) {
  if (markup.front() != '<') return std::min(markup.find('<'), markup.size());
  size_t end = 0;
  while (end < markup.size() && (markup[end] == '<' || markup[end] == '\n'))
    end = markup[end] == '<' ? markup.find('>', end) + 1 : end + 1;
  return end;
}

// In base 32, the lowest digit first. The last digit comes from the first half of the letters.
void append_number(std::string& text, uint32_t number) {
  constexpr std::string_view letters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (; number >= 32; number /= 32) text += letters[32 + number % 32];
  text += letters[number];
}

}  // namespace

void add_packed_cards(Html& html, const Report& report) {
  if (report.written_cards == report.cards.size()) return;
  std::unordered_map<std::string, uint32_t> numbers;
  std::vector<const std::string*> pieces;
  std::vector<size_t> uses;
  std::vector<Positions> cards;
  for (size_t i = report.written_cards; i < report.cards.size(); ++i) {
    Html card;
    add_card(card, report, report.cards[i], Extent::brief);
    cards.emplace_back();
    for (std::string_view rest = card.markup(); !rest.empty();) {
      const size_t length = piece_length(rest);
      const auto [piece, is_new] =
          numbers.try_emplace(std::string(rest.substr(0, length)), pieces.size());
      if (is_new) pieces.push_back(&piece->first);
      uses.resize(pieces.size());
      ++uses[piece->second];
      cards.back().push_back(piece->second);
      rest.remove_prefix(length);
    }
  }

  // The commonest pieces get the shortest numbers.
  Positions order = all_positions(pieces.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](uint32_t a, uint32_t b) { return uses[a] > uses[b]; });
  Positions rank(order.size());
  std::string json = R"({"pieces":[)";
  for (uint32_t i = 0; i < order.size(); ++i) {
    rank[order[i]] = i;
    json += concat(i == 0 ? "" : ",", json_string(*pieces[order[i]]));
  }
  json += R"(],"cards":[)";
  for (size_t i = 0; i < cards.size(); ++i) {
    json += i == 0 ? "\"" : ",\n\"";
    for (const uint32_t piece : cards[i]) append_number(json, rank[piece]);
    json += '"';
  }
  html.add("<div id='packed' hidden>");
  html.add_data(json + "]}");
  html.add("</div>\n");
}

}  // namespace odx::page
