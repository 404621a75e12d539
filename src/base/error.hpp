// The one exception that the core throws, and the pieces of its messages.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace odx {

// Numbered as odx_status is.
enum class Fault { argument = 1, option, data, model, version, limit, memory, io, cancelled };

class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

// The shortest text that reads back as `value`, in any locale; whole numbers have no exponent.
std::string exact_text(double value);
// `value` to `digits` significant digits for people to read, never cutting whole digits.
std::string rounded_text(double value, int digits);
std::string in_quotes(std::string_view name);
// `"a", "b" and "c"`; past `most` names, `and 7 more`.
std::string quoted_list(const std::vector<std::string>& names, size_t most = 12);
// `1 row`, `2 rows`.
std::string counted(size_t count, std::string_view noun);

template <class Piece>
void append_piece(std::string& text, const Piece& piece) {
  if constexpr (std::is_floating_point_v<Piece>) {
    text += exact_text(piece);
  } else if constexpr (std::is_integral_v<Piece>) {
    text += std::to_string(piece);
  } else {
    text += piece;
  }
}

template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  std::string text;
  (append_piece(text, pieces), ...);
  return text;
}

template <class... Pieces>
[[noreturn]] __attribute__((cold, noinline)) void fail(Fault fault, const Pieces&... pieces) {
  throw Error(fault, concat(pieces...));
}

}  // namespace odx
