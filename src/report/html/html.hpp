// Markup that is safe by construction, and the pieces that the sections of a page share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace odx::page {

// String literals are markup. Any other string is text, and is escaped.
class Html {
 public:
  template <class... Pieces>
  void add(const Pieces&... pieces) {
    (add_piece(pieces), ...);
  }
  // A block of JSON for the script to read.
  void add_data(std::string_view json);
  const std::string& markup() const { return markup_; }

 private:
  template <class Piece>
  void add_piece(const Piece& piece) {
    if constexpr (std::is_array_v<Piece>) {
      markup_ += piece;
    } else {
      add_text(piece);
    }
  }
  void add_text(std::string_view text);

  std::string markup_;
};

// The whole file, around `body`.
std::string whole_page(const std::string& title, const Html& body);

// `12,345`.
std::string count_text(size_t count);
// `1 row`, `12,345 rows`.
std::string count_text(size_t count, std::string_view noun);
// In whole percent, and never 0% or 100% unless it is.
std::string percent_text(double share);
// To three significant digits; a dash if it is missing.
std::string figure_text(double value);

struct Tile {
  size_t count;
  std::string label;
  std::string detail;
};
void add_tiles(Html& html, const std::vector<Tile>& tiles);

// A table whose lines each have a bar, filled to `share` of its width.
struct Meter {
  std::string label;
  std::string figure;
  double share;
};
void add_meters(Html& html, const std::vector<Meter>& meters);

// Opens a table with these headings; end_table closes it.
void begin_table(Html& html, std::string_view kind, const std::vector<std::string>& headings);
void end_table(Html& html);

// Opens a figure, whose chart the script draws from the table that follows; end_figure closes it.
void begin_figure(Html& html, std::string_view chart);
void end_figure(Html& html);

// Says that `more` rows were left off the page, if any were.
void add_left_off(Html& html, size_t more, std::string_view noun);

}  // namespace odx::page
