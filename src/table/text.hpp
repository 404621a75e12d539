// Cells as people type them: blanks, words for "missing", case, and UTF-8.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "base/ranges.hpp"
#include "table/unicode.hpp"

namespace odx {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
inline bool is_letter(char c) { return is_upper(c) || is_lower(c); }
inline bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
inline char lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

inline bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}
inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}
// Each takes the piece off if it is there, and tells whether it was.
bool drop_start(std::string_view& text, std::string_view start);
bool drop_end(std::string_view& text, std::string_view end);

bool is_all_digits(std::string_view text);
// Whether `text` is one of the lower-case `words`, in any case.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);

// Without the blanks around it, wide and invisible ones included.
std::string_view trimmed(std::string_view text);
// Of trimmed text: empty, NA, a spreadsheet's #N/A, and their like.
bool means_missing(std::string_view text);

// One slip of the hand: a letter added or dropped, one changed, or two swapped.
enum class Typo : uint8_t { none, added, changed, swapped };
// `none` if the two are equal, or further apart than that.
Typo typo_between(std::string_view a, std::string_view b);

bool is_all_ascii(std::string_view text);
bool is_utf8(std::string_view text);
// With U+FFFD for each byte that is not UTF-8.
std::string as_utf8(std::string_view text);
// A cell in quotes, valid and short enough for a message.
std::string quoted_cell(std::string_view text);

}  // namespace odx
