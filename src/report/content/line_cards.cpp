// The cards of a long table: each shows one line, among the other results of its visit.
#include <set>

#include "base/error.hpp"
#include "report/content/report.hpp"

namespace odx {
namespace {

constexpr size_t most_results = 60;  // on one card

// For each of the lines, itself and then the others of its visit.
std::vector<Positions> lines_around(const Rows& rows, const Positions& lines) {
  // With no time, a patient's lines may be years apart.
  const Visits visits(rows, rows.times.empty() ? Patients() : Patients(rows.id));
  const auto by_visit = PositionLists::by_key(visits.size(), visits.of_line);
  return mapped(lines, [&](uint32_t line) {
    Positions around{line};
    for (const uint32_t other : by_visit[visits.of_line[line]]) {
      const bool is_wanted =
          other != line && rows.tests[other] >= 0 && !is_missing(rows.times[line]);
      if (is_wanted && around.size() < most_results) around.push_back(other);
    }
    return around;
  });
}

page::Bar bar_of_line(const ReportRequest& request, const Rows& rows,
                      const Explanations& explanations, size_t line, Crowds& crowds) {
  const LongForm& form = *request.model.schema.long_form;
  page::Bar bar;
  bar.name = "no test";
  if (rows.tests[line] < 0) return bar;
  const Label& test = label_of(form.tests, rows.unseen_tests, rows.tests[line]);
  bar.feature = rows.tests[line];
  bar.name = request.label(test.name) + (test.unit.empty() ? "" : concat(" (", test.unit, ")"));
  const bool is_judged = explanations.verdicts[line].is_judged();
  const bool is_word = rows.words[line] >= 0;
  // Text in place of a number can be about anybody.
  if (is_word && is_judged)
    bar.value = label_of(form.words, rows.unseen_words, rows.words[line]).name;
  if (!is_missing(rows.results[line])) bar.value = rounded_text(rows.results[line], 7);
  if (!is_judged) return bar;
  const Levels cutoffs = normal_cutoffs(request.explain.levels);
  const double expected = explanations.expected[line][0];
  bar.band = band_of(explanations.deviation[line][0], cutoffs.data());
  const bool expects_word = !is_missing(expected) &&
                            (is_word || !request.model.history->model.tests()[bar.feature].numbers);
  bar.withheld = request.withholds(explanations.support[line][0]) ||
                 (expects_word && !crowds.has_word(bar.feature, static_cast<int32_t>(expected)));
  if (bar.withheld || !bar.band) return bar;
  if (!is_missing(expected)) {
    bar.expected =
        expects_word ? form.words[static_cast<size_t>(expected)].name : rounded_text(expected, 3);
  }
  bar.deviation = explanations.deviation[line][0];
  bar.cutoff_warning = cutoffs[0];
  bar.cutoff_extreme = cutoffs[1];
  return bar;
}

}  // namespace

std::vector<page::Card> report_line_cards(const ReportRequest& request, const Batch& whole,
                                          const Positions& lines, Context& context) {
  const Schema& schema = request.model.schema;
  const std::vector<Positions> visits = lines_around(whole.rows, lines);
  Positions all;
  for (const Positions& around : visits) all.insert(all.end(), around.begin(), around.end());
  const Batch shown = whole.take(all);
  Explanations explanations = explain_rows(request.model, shown, context);
  Crowds crowds(request.model);
  for (auto& [row, finding] : explanations.leading) finding = showable(request, finding, crowds);
  std::vector<page::Card> cards;
  size_t line = 0;
  for (const Positions& around : visits) {
    page::Card& card = cards.emplace_back();
    card.label = request.row_label(shown, line, context);
    card.verdict = explanations.verdicts[line];
    if (card.verdict.outlier) {
      card.reason = reason(schema, shown.rows, explanations, line, nullptr, request.wording) + ".";
    }
    for (size_t i = 0; i < around.size(); ++i) {
      card.bars.push_back(bar_of_line(request, shown.rows, explanations, line++, crowds));
    }
    const auto size = [](const page::Bar& bar) {
      return is_missing(bar.deviation) ? -1 : std::abs(bar.deviation);
    };
    std::stable_sort(card.bars.begin() + 1, card.bars.end(),
                     [&](auto& a, auto& b) { return size(a) > size(b); });
  }
  return cards;
}

std::vector<std::string> tests_of_crowds(const Model& model) {
  const std::vector<Label>& tests = model.schema.long_form->tests;
  std::vector<std::set<int64_t>> crowds(tests.size());
  const auto is_crowd = [](const auto& crowd) {
    return static_cast<double>(crowd.size()) >= fewest_patients_shown;
  };
  for (size_t line = 0; line < model.rows.size(); ++line) {
    const int32_t test = model.rows.tests[line];
    if (test < 0 || is_crowd(crowds[test])) continue;
    const int32_t patient = model.patients.of_row(line);
    crowds[test].insert(patient < 0 ? static_cast<int64_t>(line) : patient);
  }
  std::set<std::string> names;
  for (size_t test = 0; test < tests.size(); ++test) {
    if (is_crowd(crowds[test])) names.insert(tests[test].name);
  }
  return {names.begin(), names.end()};
}

}  // namespace odx
