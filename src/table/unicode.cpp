#include "table/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "table/text.hpp"

namespace odx {
namespace {

constexpr char32_t dotless_i = 0x131;
constexpr char32_t fraction_slash = 0x2044;
constexpr std::u32string_view dotted_capital_i = U"I\u0307";

const utf8proc_property_t& property_of(char32_t code) {
  return *utf8proc_get_property(static_cast<utf8proc_int32_t>(code));
}

void append_mapped(std::u32string& text, char32_t code, unsigned options) {
  std::array<utf8proc_int32_t, 32> parts{};  // Unicode promises at most 18
  const auto count = utf8proc_decompose_char(
      static_cast<utf8proc_int32_t>(code), parts.data(), parts.size(),
      static_cast<utf8proc_option_t>(options | UTF8PROC_DECOMPOSE), nullptr);
  text.append(parts.begin(), parts.begin() + std::clamp<ptrdiff_t>(count, 0, parts.size()));
}

// utf8proc's own ordering takes quadratic time on a long run of accents.
void order_accents(std::u32string& text) {
  const auto is_base = [](char32_t code) { return property_of(code).combining_class == 0; };
  const auto precedes = [](char32_t a, char32_t b) {
    return property_of(a).combining_class < property_of(b).combining_class;
  };
  for (auto run = text.begin(); run != text.end();) {
    run = std::find_if_not(run, text.end(), is_base);
    const auto end = std::find_if(run, text.end(), is_base);
    if (!std::is_sorted(run, end, precedes)) std::stable_sort(run, end, precedes);
    run = end;
  }
}

std::u32string normal_characters(std::string_view text) {
  std::u32string result;
  while (!text.empty()) {
    const char32_t code = drop_character(text);
    const int form = property_of(code).decomp_type;
    const bool follows_digit = !result.empty() && result.back() >= '0' && result.back() <= '9';
    if (follows_digit && (form == UTF8PROC_DECOMP_TYPE_SUPER || form == UTF8PROC_DECOMP_TYPE_SUB)) {
      result += code;
      continue;
    }
    // Lumping would make 11/2 of 1½.
    const bool is_fraction = form == UTF8PROC_DECOMP_TYPE_FRACTION || code == fraction_slash;
    const unsigned lump = is_fraction ? 0 : UTF8PROC_LUMP;
    append_mapped(result, code, lump | UTF8PROC_COMPAT | UTF8PROC_IGNORE);
  }
  order_accents(result);
  return result;
}

std::string encoded(const std::u32string& characters) {
  std::string text;
  for (const char32_t code : characters) append_character(text, code);
  return text;
}

std::string folded_characters(std::string_view text, bool is_turkish) {
  const std::u32string normal = normal_characters(text);
  is_turkish = is_turkish || normal.find(dotless_i) != std::u32string::npos ||
               normal.find(dotted_capital_i) != std::u32string::npos;
  std::u32string result;
  for (size_t at = 0; at < normal.size(); ++at) {
    const bool is_dotted = at + 1 < normal.size() && normal[at + 1] == dotted_capital_i[1];
    if (is_dotted && (normal[at] == 'I' || normal[at] == 'i')) {
      result += U'i';
      ++at;
    } else if (is_turkish && normal[at] == 'I' &&
               (at + 1 == normal.size() || property_of(normal[at + 1]).combining_class == 0)) {
      result += dotless_i;
    } else {
      append_mapped(result, normal[at], UTF8PROC_CASEFOLD);
    }
  }
  return encoded(result);
}

}  // namespace

char32_t drop_character(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? static_cast<char32_t>(code) : no_character;
}

void append_character(std::string& text, char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  text.append(bytes.begin(), bytes.begin() + length);
}

bool is_letter_character(char32_t code) {
  const int category = property_of(code).category;
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

bool is_blank_character(char32_t code) {
  constexpr char32_t next_line = 0x85;
  const utf8proc_property_t& property = property_of(code);
  const bool is_space =
      property.category >= UTF8PROC_CATEGORY_ZS && property.category <= UTF8PROC_CATEGORY_ZP;
  return is_space || code == next_line || property.ignorable != 0;
}

bool has_wide_digit(std::string_view text) {
  if (is_all_ascii(text)) return false;
  while (!text.empty()) {
    const utf8proc_property_t& property = property_of(drop_character(text));
    if (property.category == UTF8PROC_CATEGORY_ND &&
        property.decomp_type == UTF8PROC_DECOMP_TYPE_WIDE)
      return true;
  }
  return false;
}

std::string with_narrow_digits(std::string_view text) {
  std::u32string result;
  while (!text.empty()) {
    const char32_t code = drop_character(text);
    if (property_of(code).decomp_type == UTF8PROC_DECOMP_TYPE_WIDE && code <= U'\uFF20') {
      append_mapped(result, code, UTF8PROC_COMPAT);
    } else {
      result += code == no_character ? U'\uFFFD' : code;
    }
  }
  return encoded(result);
}

std::string normalised(std::string_view text) {
  if (is_all_ascii(text) || !is_utf8(text)) return std::string(text);
  return encoded(normal_characters(text));
}

std::string folded(std::string_view text) {
  if (!is_all_ascii(text) && is_utf8(text)) return folded_characters(text, false);
  std::string result(text);
  std::transform(result.begin(), result.end(), result.begin(), lower);
  return result;
}

std::string folded_as_turkish(std::string_view text) {
  return is_utf8(text) ? folded_characters(text, true) : folded(text);
}

}  // namespace odx
