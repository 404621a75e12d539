// Characters beyond ASCII, by utf8proc's tables.
#pragma once

#include <string>
#include <string_view>

namespace odx {

constexpr char32_t no_character = 0xFFFFFFFF;

// Takes off the first character of a text that is not empty; or one byte, giving no_character, if
// that is not UTF-8.
char32_t drop_character(std::string_view& text);
void append_character(std::string& text, char32_t code);

bool is_letter_character(char32_t code);
// A space of any width, a line break, or what shows as nothing, such as a mark of direction.
bool is_blank_character(char32_t code);

bool has_wide_digit(std::string_view text);
// With plain digits and signs for those of full width, as East Asian keyboards type them.
std::string with_narrow_digits(std::string_view text);

// For comparing. The same whether an accent is a character of its own; for a ligature, a letter of
// full width and the like, and its plain form; for all spaces, dashes and apostrophes; and with or
// without invisible characters. A power stays raised, so that 10² is not 102. Text that is not
// UTF-8 comes back as it is.
std::string normalised(std::string_view text);
// Normalised, and without case.
std::string folded(std::string_view text);
// Folded as in Turkish, where I is the capital of ı. `folded` does so if the text has an ı or an İ.
std::string folded_as_turkish(std::string_view text);

}  // namespace odx
