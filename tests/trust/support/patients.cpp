#include "patients.hpp"

#include <algorithm>
#include <cstdint>

namespace trust {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string tenths(unsigned value) {
  return std::to_string(value / 10) + "." + std::to_string(value % 10);
}

}  // namespace

std::string patients_text(size_t rows, unsigned seed) {
  uint64_t state = seed;
  const auto below = [&](unsigned limit) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<unsigned>(state >> 33U) % limit;
  };
  std::string text = "patient\tvisit\tage\tsex\thgb\thct\tpotassium\tdiagnosis\tcourse\n";
  for (size_t row = 0; row < rows; ++row) {
    const unsigned hgb = 90 + below(40) + below(40);
    const std::string potassium = row == 3 ? "47" : tenths(35 + below(15));
    for (const std::string& cell : {
             "P" + std::to_string(size_t{seed} * 100000 + row - (row % 10 == 9)),
             "2024-03-" + std::to_string(10 + below(20)),
             row == 5 ? ">90" : std::to_string(20 + below(70)),
             std::string(row % 2 == 0 ? "male" : "female"),
             tenths(hgb),
             row == 7 ? "clotted" : tenths(3 * hgb + below(20)),
             row % 12 == 11 ? "NA" : potassium,
             std::string(hgb + below(10) < 130 ? "anaemia" : "healthy"),
             std::string(below(4) == 0 ? "admitted" : "stable"),
         }) {
      text += cell + '\t';
    }
    text.back() = '\n';
  }
  return text;
}

std::string records_text(size_t rows, unsigned seed) {
  const std::vector<std::string> lines = split(patients_text(rows, seed), '\n');
  std::string text = lines[0] + "\tday\ttest\tresult\tunit\n";
  for (size_t row = 0; row < rows; ++row) {
    // Nine lines a patient: three tests at each of three visits.
    const std::vector<std::string> own = split(lines[1 + row], '\t');
    std::vector<std::string> cells = split(lines[1 + row - row % 3], '\t');
    cells[0] = "P" + std::to_string(size_t{seed} * 100000 + row / 9);
    constexpr size_t visit_with_wrong_sex = 4;
    cells[3] = (row / 9 % 2 == 0) == (row / 3 == visit_with_wrong_sex) ? "female" : "male";
    cells.push_back(std::to_string(row / 3 % 3 * 30));
    const std::vector<std::string> tests[] = {
        {"haemoglobin", own[4], "g/dL"},
        {"K", own[6], "mmol/L"},
        {"culture", own[8] == "stable" ? "NEG" : "POS", "NA"}};
    cells.insert(cells.end(), tests[row % 3].begin(), tests[row % 3].end());
    for (const std::string& cell : cells) text += cell + '\t';
    text.back() = '\n';
  }
  return text;
}

std::string text_for_kind(const std::string& kind, size_t rows, unsigned seed) {
  constexpr size_t fewest_lines = 108;  // for a history to be learned
  const bool has_time = kind.find("\"time\"") != std::string::npos;
  return has_time ? records_text(std::max(rows, fewest_lines), seed) : patients_text(rows, seed);
}

Owned<odx_table> table_of_text(std::string_view text) {
  std::vector<std::vector<std::string>> lines;
  for (const std::string& line : split(text, '\n')) lines.push_back(split(line, '\t'));
  const Owned<odx_context> context(odx_context_new());
  odx_table* made = nullptr;
  if (lines.empty() || odx_table_new(context.get(), lines.size() - 1, &made) != ODX_OK) return {};
  Owned<odx_table> table(made);
  std::vector<const char*> cells(lines.size());
  for (size_t column = 0; column < lines[0].size(); ++column) {
    for (size_t line = 0; line < lines.size(); ++line) {
      cells[line] = column < lines[line].size() ? lines[line][column].c_str() : nullptr;
    }
    if (odx_table_add_text(context.get(), made, cells[0], cells.data() + 1) != ODX_OK) return {};
  }
  return table;
}

}  // namespace trust
