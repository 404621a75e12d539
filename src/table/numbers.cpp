#include "table/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <string>

#include "table/text.hpp"

namespace odx {
namespace {

constexpr double infinite_number = std::numeric_limits<double>::infinity();

bool drop_any_start(std::string_view& text, std::initializer_list<std::string_view> starts) {
  return any_of(starts, [&text](std::string_view start) { return drop_start(text, start); });
}

// Takes off a sign, and tells whether it was a minus.
bool drop_sign(std::string_view& text) {
  if (drop_any_start(text, {"-", "\u2212", "\u2013"})) return true;
  drop_start(text, "+");
  return false;
}

std::string_view drop_currency(std::string_view& text) {
  const std::string_view whole = text;
  drop_any_start(text, {"$", "\u20AC", "\u00A3"});
  const std::string_view currency = whole.substr(0, whole.size() - text.size());
  text = trimmed(text);
  return currency;
}

// Takes off digits and the marks among them. Each space or apostrophe comes back as one space.
std::string drop_digits(std::string_view& text) {
  std::string digits;
  while (!text.empty()) {
    if (is_digit(text[0]) || text[0] == '.' || text[0] == ',') {
      digits += text[0];
      text.remove_prefix(1);
      continue;
    }
    std::string_view rest = text;
    const bool spaced = drop_any_start(rest, {" ", "'", "\u2019", "\u00A0", "\u202F", "\u2009"});
    if (!spaced || rest.empty() || !is_digit(rest[0])) break;
    digits += ' ';
    text = rest;
  }
  return digits;
}

std::string_view drop_exponent(std::string_view& text) {
  if (text.size() < 2 || lower(text[0]) != 'e') return {};
  const size_t first = text[1] == '-' || text[1] == '+' ? 2 : 1;
  size_t end = first;
  while (end < text.size() && is_digit(text[end])) ++end;
  if (end == first) return {};
  const std::string_view exponent = text.substr(0, end);
  text.remove_prefix(end);
  return exponent;
}

// Whether the marks of a whole part stand as in 1,234,567.
bool is_in_thousands(std::string_view whole, size_t first_mark) {
  if (first_mark == 0 || first_mark > 3 || whole[0] == '0') return false;
  if ((whole.size() - first_mark) % 4 != 0) return false;
  for (size_t at = first_mark; at < whole.size(); ++at) {
    const bool is_mark_place = (at - first_mark) % 4 == 0;
    if (is_mark_place ? whole[at] != whole[first_mark] : !is_digit(whole[at])) return false;
  }
  return true;
}

double read_digits(std::string_view digits, char decimal_mark, std::string_view exponent) {
  const std::string_view whole = digits.substr(0, digits.find(decimal_mark));
  const std::string_view fraction = digits.substr(std::min(digits.size(), whole.size() + 1));
  if (!fraction.empty() && !is_all_digits(fraction)) return missing_real;
  const size_t first_mark = whole.find_first_of("., ");
  if (first_mark != std::string_view::npos && !is_in_thousands(whole, first_mark)) {
    return missing_real;
  }
  std::string plain;
  std::copy_if(whole.begin(), whole.end(), std::back_inserter(plain), is_digit);
  return plain_number(plain.append(".").append(fraction).append(exponent));
}

// Rules out "0x1F", "3a4", "12-15" and "120/80".
bool can_be_unit(std::string_view text, bool is_attached) {
  constexpr size_t longest_unit = 16;
  if (text.size() > longest_unit || !is_utf8(text)) return false;
  const bool has_digit = any_of(text, is_digit);
  if (has_digit && (text[0] == '/' || (is_attached && text.find('/') == std::string_view::npos))) {
    return false;
  }
  return is_letter(text[0]) || text[0] == '%' || text[0] == '/' ||
         (!is_ascii(text[0]) && !starts_with(text, "\u2013"));
}

NumberText parse_adorned_number(std::string_view text) {
  NumberText number;
  number.is_limit = drop_any_start(text, {"<=", ">=", "<", ">", "\u2264", "\u2265"});
  text = trimmed(text);
  const double sign = drop_sign(text) ? -1 : 1;
  if (is_one_of(text, {"inf", "infinity", "\u221E"})) {
    number.with_point = number.with_comma = sign * infinite_number;
    return number;
  }
  number.unit = drop_currency(text);
  const bool is_hexadecimal = starts_with(text, "0x") || starts_with(text, "0X");
  const std::string digits = drop_digits(text);
  if (digits.empty() || is_hexadecimal) return {};
  const std::string_view exponent = drop_exponent(text);
  if (text == "+") {
    number.is_limit = true;
  } else if (!text.empty()) {
    const std::string_view unit = trimmed(text);
    if (!number.unit.empty() || unit.empty() || !can_be_unit(unit, unit == text)) return {};
    number.unit = unit;
  }
  number.has_comma = digits.find(',') != std::string::npos;
  number.with_point = sign * read_digits(digits, '.', exponent);
  number.with_comma = sign * read_digits(digits, ',', exponent);
  return number;
}

NumberText parse_wide_number(std::string_view text) {
  const std::string narrow = with_narrow_digits(text);
  NumberText number = parse_number(narrow);
  // The unit must be part of the text that the caller keeps.
  std::string_view rest = text;
  const size_t before = number.unit.empty() ? 0 : number.unit.data() - narrow.data();
  for (std::string_view skipped(narrow.data(), before); !skipped.empty(); drop_character(rest)) {
    drop_character(skipped);
  }
  std::string_view after = rest;
  for (; !number.unit.empty(); drop_character(after)) drop_character(number.unit);
  number.unit = rest.substr(0, rest.size() - after.size());
  return number;
}

}  // namespace

double plain_number(std::string_view text) {
  const size_t first = starts_with(text, "-") ? 1 : 0;
  if (first == text.size() || !(is_digit(text[first]) || text[first] == '.')) return missing_real;
  double value = missing_real;
  const char* end = text.data() + text.size();
  // A number out of range is an error to fast_float, but it still gives 0 or infinity.
  if (fast_float::from_chars(text.data(), end, value).ptr != end) return missing_real;
  return value;
}

NumberText parse_number(std::string_view text) {
  NumberText number;
  number.with_point = plain_number(text);
  if (is_missing(number.with_point)) {
    return has_wide_digit(text) ? parse_wide_number(text) : parse_adorned_number(text);
  }
  const size_t point = text.find('.');
  if (point == std::string_view::npos) {
    number.with_comma = number.with_point;
  } else if (point + 4 == text.size()) {
    const double sign = drop_start(text, "-") ? -1 : 1;
    number.with_comma = sign * read_digits(text, ',', {});
  }
  return number;
}

}  // namespace odx
