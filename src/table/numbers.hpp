// Numbers written as text, in any locale.
#pragma once

#include <string_view>

#include "base/matrix.hpp"

namespace odx {

// The readings of one cell. "4.7" has only the first, "4,7" only the second; "47" has both, and so
// has "1,234", where they differ.
struct NumberText {
  double with_point = missing_real;  // if the decimal mark is a point
  double with_comma = missing_real;  // if it is a comma
  std::string_view unit;             // "kg", "%" or "$": part of the text that was parsed
  bool has_comma = false;
  bool is_typed = false;  // the host gave a number, and the text was made of it
  bool is_limit = false;  // "<0.5", ">= 90", "90+"

  bool is_number() const { return !is_missing(with_point) || !is_missing(with_comma); }
  bool is_ambiguous() const { return with_point < with_comma || with_point > with_comma; }
  // The reading with a point, if there is one.
  double value() const { return is_missing(with_point) ? with_comma : with_point; }
};

// Of trimmed text. "Inf" and 1e999 are infinite.
NumberText parse_number(std::string_view text);

// A number as a program writes it, with nothing around it; otherwise NaN.
double plain_number(std::string_view text);

}  // namespace odx
