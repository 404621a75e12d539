#include "detectors/history/line_sample.hpp"

#include <algorithm>

#include "base/quantiles.hpp"

namespace odx {
namespace {

// Enough to put some dozens of lines beyond a p-value of 0.001, and to fit each test's few
// parameters.
constexpr size_t fewest_fair_lines = 30'000;
constexpr size_t most_fair_lines = 150'000;
constexpr size_t fair_lines_a_test = 2000;
constexpr size_t least_lines_a_test = 200;
// Where there are enough patients, long records are cut short to let in this many.
constexpr size_t patients_wanted = 100;
constexpr size_t lines_a_rare_series = 10;

void keep_earliest(std::vector<Line>& lines, size_t most) {
  if (lines.size() <= most) return;
  sort_into_series(lines);
  std::stable_sort(lines.begin(), lines.end(),
                   [](const Line& a, const Line& b) { return a.visit_key() < b.visit_key(); });
  lines.resize(most);
}

}  // namespace

LineSample LineSample::draw(const PatientRecords& records, const Context& context) {
  Positions order = all_positions(records.patients.size());
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return std::pair(records.patients[a], a) < std::pair(records.patients[b], b);
  });
  const size_t fair_lines =
      std::clamp(fair_lines_a_test * records.tests, fewest_fair_lines, most_fair_lines);
  const size_t longest_record =
      most_fair_lines / std::clamp<size_t>(order.size(), 1, patients_wanted);
  LineSample sample;
  std::vector<size_t> counts(records.tests, 0);
  size_t rare_tests = records.tests;
  std::vector<Line> lines;
  for (size_t k = 0; k < order.size(); ++k) {
    if (k % 1024 == 0)
      context.progress("sampling", static_cast<double>(k) / static_cast<double>(order.size()));
    const bool is_fair = sample.lines.size() < fair_lines || k < patients_wanted;
    if (!is_fair && rare_tests == 0) break;
    lines.clear();
    records.read(order[k], lines);
    if (is_fair) {
      keep_earliest(lines, longest_record);
    } else {
      const auto is_common = [&](const Line& line) {
        return counts[line.test] >= least_lines_a_test;
      };
      lines.erase(std::remove_if(lines.begin(), lines.end(), is_common), lines.end());
    }
    if (lines.empty()) continue;
    sort_into_series(lines);
    for (size_t i = 0; i < lines.size(); ++i) {
      if (!is_fair && i >= lines_a_rare_series &&
          lines[i - lines_a_rare_series].test == lines[i].test)
        continue;
      sample.lines.push_back(lines[i]);
      if (++counts[lines[i].test] == least_lines_a_test) --rare_tests;
    }
    sample.starts.push_back(static_cast<uint32_t>(sample.lines.size()));
    if (is_fair) sample.fair_patients = sample.patients();
  }
  return sample;
}

}  // namespace odx
