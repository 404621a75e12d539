#include "schema/read/format_1_text.hpp"

#include <algorithm>

#include "schema/read/categories.hpp"
#include "table/text.hpp"
#include "table/unicode.hpp"

namespace odx {
namespace {

char32_t lower_in_format_1(char32_t code) {
  const auto within = [code](char32_t low, char32_t high) { return code >= low && code <= high; };
  if (within(0xFF01, 0xFF5E)) return lower_in_format_1(code - 0xFF01 + '!');
  if (within('A', 'Z') || (within(0xC0, 0xDE) && code != 0xD7) || within(0x391, 0x3AB) ||
      within(0x410, 0x42F)) {
    return code + 0x20;
  }
  if (within(0x400, 0x40F)) return code + 0x50;
  if (within(0x100, 0x12F) || within(0x14A, 0x177)) return code | 1U;
  return within(0x139, 0x148) || within(0x179, 0x17E) ? code + (code & 1U) : code;
}

std::string_view trimmed_in_format_1(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\n", "\v", "\f", "\r", "\u00A0", "\u2009",
                                         "\u202F", "\u200B", "\u3000", "\uFEFF"}) {
      drop_start(text, blank);
      drop_end(text, blank);
    }
  }
  return text;
}

}  // namespace

std::string folded_in_format_1(std::string_view text) {
  if (is_all_ascii(text) || !is_utf8(text)) return folded(text);
  std::string result;
  while (!text.empty()) {
    const char32_t code = lower_in_format_1(drop_character(text));
    std::string character;
    append_character(character, code);
    result += code >= 0xE0 && code <= 0xFF ? normalised(character) : character;
  }
  return result;
}

std::string key_in_format_1(std::string_view cell) {
  const std::string_view label = is_all_ascii(cell) ? trimmed(cell) : trimmed_in_format_1(cell);
  if (is_all_ascii(label)) return is_genotype(label) ? folded(label) : category_key(label);
  const auto letters = std::count_if(label.begin(), label.end(), [](char c) {
    return is_letter(c) || static_cast<unsigned char>(c) >= 0xC3;
  });
  return letters >= 3 ? folded_in_format_1(label) : std::string(label);
}

}  // namespace odx
