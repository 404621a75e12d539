#include "detectors/history/line.hpp"

#include <algorithm>
#include <tuple>

#include "base/hash.hpp"

namespace odx {

void sort_into_series(std::vector<Line>& lines) {
  // Values in ascending order would look like a drift.
  const auto rest = [](const Line& line) {
    return std::tuple(line.visit, mix(cell_bits(line.value), line.word), line.row);
  };
  std::sort(lines.begin(), lines.end(), [&](const Line& a, const Line& b) {
    if (a.test != b.test) return a.test < b.test;
    return a.moment() != b.moment() ? a.moment() < b.moment() : rest(a) < rest(b);
  });
}

}  // namespace odx
