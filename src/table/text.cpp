#include "table/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace odx {
namespace {

// No-break, thin, narrow no-break, zero-width and ideographic spaces, and the byte-order mark.
constexpr std::array<std::string_view, 6> wide_blanks = {"\u00A0", "\u2009", "\u202F",
                                                         "\u200B", "\u3000", "\uFEFF"};

bool is_plain_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

unsigned byte_at(std::string_view text, size_t at) {
  return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
}

// The length of the character at `at`, or 0 if there is no valid one.
size_t character_length(std::string_view text, size_t at) {
  if (is_ascii(text[at])) return 1;
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + at),
                                       static_cast<utf8proc_ssize_t>(text.size() - at), &code);
  return length < 0 ? 0 : length;
}

unsigned lower_code_point(unsigned code) {
  const auto within = [code](unsigned low, unsigned high) { return code >= low && code <= high; };
  if ((within(0xC0, 0xDE) && code != 0xD7) || within(0x391, 0x3AB) || within(0x410, 0x42F)) {
    return code + 0x20;
  }
  if (within(0x400, 0x40F)) return code + 0x50;
  if (within(0x100, 0x12F) || within(0x14A, 0x177)) return code | 1U;
  if (within(0x139, 0x148) || within(0x179, 0x17E)) return code + (code & 1U);
  return code;
}

// Appends a lower-case character of two bytes; one of Latin-1 goes as its letter and its accent.
void append_decomposed(std::string& text, unsigned code) {
  constexpr std::string_view letters = "aaaaaa-ceeeeiiii-nooooo--uuuuy-y";  // from U+00E0
  constexpr std::array<uint8_t, 32> accents = {
      0, 1, 2, 3, 8, 10, 0, 39, 0, 1, 2, 8, 0, 1, 2, 8,
      0, 3, 0, 1, 2, 3,  8, 0,  0, 0, 1, 2, 8, 1, 0, 8};  // from U+0300
  if (code >= 0xE0 && code <= 0xFF && letters[code - 0xE0] != '-') {
    text += letters[code - 0xE0];
    code = 0x300 + accents[code - 0xE0];
  }
  text += static_cast<char>(0xC0U | code >> 6U);
  text += static_cast<char>(0x80U | (code & 0x3FU));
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

bool is_all_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [text](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char a, char b) { return lower(a) == b; });
  });
}

std::string_view trimmed(std::string_view text) {
  for (;;) {
    while (!text.empty() && is_plain_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_plain_blank(text.back())) text.remove_suffix(1);
    if (text.empty() || (is_ascii(text.front()) && is_ascii(text.back()))) return text;
    const size_t before = text.size();
    for (const std::string_view blank : wide_blanks) {
      drop_start(text, blank);
      drop_end(text, blank);
    }
    if (text.size() == before) return text;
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

std::string folded(std::string_view text) {
  constexpr unsigned full_width_offset = 0xFF01 - '!';
  std::string result;
  for (size_t at = 0, length = 0; at < text.size(); at += length) {
    length = std::max<size_t>(character_length(text, at), 1);
    if (length == 1) {
      result += lower(text[at]);
      continue;
    }
    unsigned code = byte_at(text, at) & (0x7FU >> length);
    for (size_t i = 1; i < length; ++i) code = code << 6U | (byte_at(text, at + i) & 0x3FU);
    if (length == 2) {
      append_decomposed(result, lower_code_point(code));
    } else if (code >= full_width_offset + '!' && code <= full_width_offset + '~') {
      result += lower(static_cast<char>(code - full_width_offset));
    } else {
      result += text.substr(at, length);
    }
  }
  return result;
}

bool is_utf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const size_t length = character_length(text, at);
    if (length == 0) return false;
    at += length;
  }
  return true;
}

std::string as_utf8(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const size_t length = character_length(text, at);
    result += length == 0 ? "\uFFFD" : text.substr(at, length);
    at += std::max<size_t>(length, 1);
  }
  return result;
}

std::string quoted_cell(std::string_view text) {
  constexpr size_t most_bytes = 40;
  text = trimmed(text);
  if (text.size() <= most_bytes) return in_quotes(as_utf8(text));
  size_t end = most_bytes;
  while (end > 0 && (byte_at(text, end) & 0xC0U) == 0x80) --end;
  return in_quotes(as_utf8(text.substr(0, end)) + "...");
}

}  // namespace odx
