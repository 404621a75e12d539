#include "detectors/history/line.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/hash.hpp"
#include "base/ranges.hpp"

namespace odx {

namespace {

void sort_lines(std::vector<Line>& lines) {
  std::sort(lines.begin(), lines.end(), [](const Line& a, const Line& b) {
    if (a.test != b.test) return a.test < b.test;
    if (a.moment() != b.moment()) return a.moment() < b.moment();
    if (a.order != b.order) return a.order < b.order;
    if (a.word != b.word) return a.word < b.word;
    if (a.word < 0 && a.value != b.value) return a.value < b.value;
    return std::tie(a.visit, a.row) < std::tie(b.visit, b.row);
  });
}

}  // namespace

// With no time, values in ascending order would look like a drift. They are shuffled by a hash of
// their ranks, and in a wide table by that of their whole row's.
void sort_into_series(std::vector<Line>& lines) {
  for (Line& line : lines) line.order = 0;
  sort_lines(lines);
  if (lines.size() < 2 || !any_of(lines, [](const Line& line) { return is_missing(line.time); }))
    return;
  std::unordered_map<uint64_t, uint32_t> of_visit;
  for (size_t i = 0, rank = 0; i < lines.size(); ++i) {
    Line& line = lines[i];
    const Line* before = i > 0 && lines[i - 1].test == line.test ? &lines[i - 1] : nullptr;
    const bool is_tied = before != nullptr && before->word == line.word &&
                         cell_bits(before->value) == cell_bits(line.value);
    rank = before == nullptr ? 0 : is_tied ? rank : rank + 1;
    if (!is_missing(line.time)) continue;
    line.order = static_cast<uint32_t>(mix(rank, 0));
    // A row's copies change nothing.
    if (!is_tied || !are_simultaneous(*before, line)) of_visit[line.visit] += line.order;
  }
  for (Line& line : lines) {
    if (is_missing(line.time) && line.visit != 0) line.order = of_visit[line.visit];
  }
  sort_lines(lines);
}

}  // namespace odx
