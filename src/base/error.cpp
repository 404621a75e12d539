#include "base/error.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace odx {
namespace {

template <class... Format>
std::string printed(double value, Format... format) {
  std::array<char, 64> text{};
  // Adding zero turns -0 into 0.
  char* end = std::to_chars(text.data(), text.data() + text.size(), value + 0.0, format...).ptr;
  return {text.data(), end};
}

bool reads_well_in_full(double value) { return std::abs(value) >= 1e-4 && std::abs(value) < 1e18; }

}  // namespace

std::string exact_text(double value) {
  return reads_well_in_full(value) ? printed(value, std::chars_format::fixed) : printed(value);
}

std::string rounded_text(double value, int digits) {
  const bool whole = reads_well_in_full(value) && std::abs(value) >= std::pow(10.0, digits - 1);
  return whole ? printed(value, std::chars_format::fixed, 0)
               : printed(value, std::chars_format::general, digits);
}

std::string in_quotes(std::string_view name) { return concat("\"", name, "\""); }

std::string quoted_list(const std::vector<std::string>& names, size_t most) {
  const size_t shown = std::min(most, names.size());
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
    text += in_quotes(names[i]);
  }
  if (shown < names.size()) text += concat(" and ", names.size() - shown, " more");
  return text;
}

std::string counted(size_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace odx
