#include "table/text.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/error.hpp"

namespace odx {
namespace {

bool is_plain_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80; }

bool drop_wide_blank_at_start(std::string_view& text) {
  std::string_view rest = text;
  if (is_ascii(text.front()) || !is_blank_character(drop_character(rest))) return false;
  text = rest;
  return true;
}

bool drop_wide_blank_at_end(std::string_view& text) {
  size_t start = text.size() - 1;
  while (start > 0 && is_continuation(text[start])) --start;
  std::string_view last = text.substr(start);
  if (!drop_wide_blank_at_start(last) || !last.empty()) return false;
  text = text.substr(0, start);
  return true;
}

}  // namespace

bool drop_start(std::string_view& text, std::string_view start) {
  if (!starts_with(text, start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool drop_end(std::string_view& text, std::string_view end) {
  if (!ends_with(text, end)) return false;
  text.remove_suffix(end.size());
  return true;
}

bool is_all_digits(std::string_view text) { return !text.empty() && all_of(text, is_digit); }

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return any_of(words, [text](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char a, char b) { return lower(a) == b; });
  });
}

std::string_view trimmed(std::string_view text) {
  for (;;) {
    while (!text.empty() && is_plain_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_plain_blank(text.back())) text.remove_suffix(1);
    if (text.empty() || (is_ascii(text.front()) && is_ascii(text.back()))) return text;
    if (!drop_wide_blank_at_start(text) && !drop_wide_blank_at_end(text)) return text;
  }
}

bool means_missing(std::string_view text) {
  if (text.empty()) return true;
  if (is_digit(text.front())) return false;
  // "Na" is sodium.
  return text == "NA" || text == "na" ||
         is_one_of(text, {"?", "n/a", "n.a.", "null", "nan", "<na>", "\\n", "#n/a", "#div/0!",
                          "#value!", "#ref!", "#num!", "#name?", "#null!"});
}

Typo typo_between(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  const size_t at = std::mismatch(b.begin(), b.end(), a.begin()).first - b.begin();
  if (at == a.size()) return Typo::none;
  a.remove_prefix(at);
  b.remove_prefix(at);
  if (a.size() != b.size()) return a.substr(1) == b ? Typo::added : Typo::none;
  if (a.substr(1) == b.substr(1)) return Typo::changed;
  return a[0] == b[1] && a[1] == b[0] && a.substr(2) == b.substr(2) ? Typo::swapped : Typo::none;
}

// Every label passes here several times, so it takes eight bytes a step.
bool is_all_ascii(std::string_view text) {
  uint64_t bits = 0;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    bits |= word;
  }
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return (bits & 0x8080808080808080U) == 0;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (is_ascii(text.front())) {
      text.remove_prefix(1);
    } else if (drop_character(text) == no_character) {
      return false;
    }
  }
  return true;
}

std::string as_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const char32_t code = drop_character(text);
    append_character(result, code == no_character ? U'\uFFFD' : code);
  }
  return result;
}

std::string quoted_cell(std::string_view text) {
  constexpr size_t most_bytes = 40;
  text = trimmed(text);
  if (text.size() <= most_bytes) return in_quotes(as_utf8(text));
  size_t end = most_bytes;
  while (end > 0 && is_continuation(text[end])) --end;
  return in_quotes(as_utf8(text.substr(0, end)) + "...");
}

}  // namespace odx
