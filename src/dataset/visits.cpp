#include "dataset/visits.hpp"

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

// With its unit where the name alone would stand for two tests, or for another column.
std::vector<std::string> test_headings(const Schema& schema) {
  const std::vector<Label>& tests = schema.long_form->tests;
  std::map<std::string_view, size_t> uses;
  for (const Label& test : tests) ++uses[test.name];
  for (const Source& source : schema.sources) ++uses[source.name];
  return mapped(tests, [&](const Label& test) {
    if (uses[test.name] == 1) return test.name;
    return concat(test.name, " (", test.unit.empty() ? "no unit" : test.unit, ")");
  });
}

// The lines of the chosen visits.
class Gathering {
 public:
  Gathering(const Visits& visits, const Positions& chosen) : rows_(chosen.size()) {
    std::vector<int32_t> row_of_visit(visits.size(), -1);
    for (size_t row = 0; row < chosen.size(); ++row)
      row_of_visit[chosen[row]] = static_cast<int32_t>(row);
    row_of_line_ = take(row_of_visit, visits.of_line);
    lines_ = PositionLists::by_key(rows_, row_of_line_);
  }

  const Positions& lines() const { return lines_.all(); }

  // By row, the lower or the true median of what `value` gives for these of its lines.
  template <class Lines, class Value>
  Array<double> medians(const Lines& lines, bool are_codes, const Value& value) const {
    std::vector<std::pair<int32_t, double>> cells;
    for (const uint32_t line : lines) {
      if (row_of_line_[line] >= 0 && !is_missing(value(line)))
        cells.emplace_back(row_of_line_[line], value(line));
    }
    std::sort(cells.begin(), cells.end());
    Array<double> middles(rows_, missing_real);
    for (size_t begin = 0, end = 0; begin < cells.size(); begin = end) {
      while (end < cells.size() && cells[end].first == cells[begin].first) ++end;
      const double lower = cells[(begin + end - 1) / 2].second;
      middles[cells[begin].first] =
          are_codes ? lower : (lower + cells[(begin + end) / 2].second) / 2;
    }
    return middles;
  }

  // By row, its first line that passes, or else its first.
  template <class Test>
  Positions first_with(const Test& test) const {
    return mapped(all_positions(rows_), [&](size_t row) {
      const auto* found = std::find_if(lines_[row].begin(), lines_[row].end(), test);
      return found == lines_[row].end() ? *lines_[row].begin() : *found;
    });
  }

  int32_t row_of(size_t line) const { return row_of_line_[line]; }

 private:
  size_t rows_;
  std::vector<int32_t> row_of_line_;
  PositionLists lines_;
};

template <class Name>
Column labelled(const std::string& heading, const Array<double>& codes, const Name& name_of) {
  return Column::of_texts(heading, mapped(codes, [&](double code) -> std::string {
                            return is_missing(code) ? "" : name_of(static_cast<size_t>(code));
                          }));
}

Column test_column(const Schema& schema, const Rows& lines, const Gathering& gathering,
                   PositionLists::List own, const std::string& heading) {
  const auto word = [&](size_t line) {
    return lines.words[line] < 0 ? missing_real : lines.words[line];
  };
  const Array<double> numbers =
      gathering.medians(own, false, [&](size_t line) { return lines.results[line]; });
  if (all_of(own, [&](size_t line) { return lines.words[line] < 0; }))
    return Column::of_reals(heading, numbers);
  // As text, it is read as any column of words and numbers is.
  const Array<double> words = gathering.medians(own, true, word);
  Column column = Column::of_codes(heading, Array<int32_t>(numbers.size(), missing_code), {});
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (!is_missing(numbers[row])) column.codes[row] = column.labels.add(exact_text(numbers[row]));
  }
  column.number_labels = column.labels.size();
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (!column.is_null(row) || is_missing(words[row])) continue;
    const auto code = static_cast<size_t>(words[row]);
    column.codes[row] =
        column.labels.add(label_of(schema.long_form->words, lines.unseen_words, code).name);
  }
  return column;
}

Column outcome_column(const Schema& schema, const Rows& lines, const Gathering& gathering,
                      Context& context) {
  Array<int32_t> codes = take(
      lines.outcome, gathering.first_with([&](size_t line) { return lines.outcome[line] >= 0; }));
  std::set<int32_t> mixed;
  for (const uint32_t line : gathering.lines()) {
    const int32_t row = gathering.row_of(line);
    if (lines.outcome[line] >= 0 && lines.outcome[line] != codes[row]) mixed.insert(row);
  }
  if (10 * mixed.size() > codes.size()) {
    fail(Fault::data, "a case is one visit, but ", in_quotes(*schema.outcome),
         " differs between the lines of ", counted(mixed.size(), "visit"),
         "; to take each line for a case, set names_from to false");
  }
  for (const int32_t row : mixed) codes[row] = missing_code;
  if (!mixed.empty()) {
    context.note(concat("The outcome counts as missing for ", counted(mixed.size(), "visit"),
                        " whose lines disagree about it."));
  }
  Categories outcomes = schema.outcomes;
  outcomes.labels.insert(outcomes.labels.end(), lines.unseen_outcomes.begin(),
                         lines.unseen_outcomes.end());
  return outcomes.column(*schema.outcome, codes);
}

}  // namespace

Visits::Visits(const Rows& lines, const Patients& patients) : of_line(lines.size()) {
  const auto time = [&](size_t line) {
    return lines.times.empty() ? 0 : cell_bits(lines.times[line]);
  };
  RowSlots slots(lines.size());
  for (uint32_t line = 0; line < lines.size(); ++line) {
    const int32_t patient = patients.of_row(line);
    const auto is_same = [&](int32_t other) {
      return patients.of_row(other) == patient && time(other) == time(line);
    };
    const uint32_t first =
        patient < 0 ? line : slots.find_or_add(mix(time(line), patient), line, is_same);
    of_line[line] = first == line ? first_lines.size() : of_line[first];
    if (first == line) first_lines.push_back(line);
  }
}

std::vector<std::string> common_tests(const Schema& schema, const Rows& lines,
                                      const Visits& visits) {
  constexpr size_t most_tests = 200;
  const std::vector<std::string> headings = test_headings(schema);
  std::vector<size_t> counts(headings.size());
  for (size_t line = 0; line < lines.size(); ++line) {
    if (lines.tests[line] >= 0 && (lines.words[line] >= 0 || !is_missing(lines.results[line])))
      ++counts[lines.tests[line]];
  }
  Positions common = positions_where(counts.size(), [&](size_t test) {
    return counts[test] > 0 && 50 * counts[test] >= visits.size();
  });
  std::stable_sort(common.begin(), common.end(),
                   [&](size_t a, size_t b) { return counts[a] > counts[b]; });
  common.resize(std::min(common.size(), most_tests));
  std::sort(common.begin(), common.end());
  return take(headings, common);
}

Table visit_table(const Schema& schema, const Rows& lines, const Visits& visits,
                  const Positions& chosen, const std::vector<std::string>& tests,
                  Context& context) {
  const Gathering gathering(visits, chosen);
  const Positions firsts = take(visits.first_lines, chosen);
  Table table{chosen.size(), {}, {}};
  if (lines.id) table.add(lines.id->take(firsts, *schema.id));
  if (schema.time && !schema.time_is_date)
    table.add(Column::of_reals(*schema.time, take(lines.times, firsts)));
  for (const uint32_t j : used_features(schema)) {
    const Feature& feature = schema.features[j];
    const Array<double> cells =
        gathering.medians(gathering.lines(), feature.categorical,
                          [&](size_t line) { return (*lines.values)[line][j]; });
    const auto label = [&](size_t code) { return category_label(schema, lines, j, code); };
    table.add(feature.categorical ? labelled(feature.name, cells, label)
                                  : Column::of_reals(feature.name, cells));
  }
  const std::vector<std::string> headings = test_headings(schema);
  const std::set<std::string_view> wanted(tests.begin(), tests.end());
  const auto by_test =
      PositionLists::by_key(headings.size() + lines.unseen_tests.size(), lines.tests);
  for (size_t test = 0; test < headings.size(); ++test) {
    if (wanted.count(headings[test]) == 0) continue;
    table.add(test_column(schema, lines, gathering, by_test[test], headings[test]));
  }
  if (!lines.outcome.empty()) table.add(outcome_column(schema, lines, gathering, context));
  if (lines.effect) {
    const auto has_effect = [&](size_t line) { return !lines.effect->is_null(line); };
    table.add(lines.effect->take(gathering.first_with(has_effect), *schema.effect));
  }
  return table;
}

SchemaOptions visit_options(const Schema& schema, const Table& visits) {
  SchemaOptions options;
  options.id = schema.id;
  options.outcome = schema.outcome;
  options.effect = schema.effect;
  // A test is a measurement whatever its name.
  for (const Column& column : visits.columns) {
    const bool has_role =
        column.name == schema.id || column.name == schema.outcome || column.name == schema.effect;
    if (has_role) continue;
    options.unsplit.push_back(column.name);
    if (column.has_reals()) options.types[column.name] = Role::numeric;
  }
  for (const Feature& feature : schema.features) {
    if (feature.categorical) options.types[feature.name] = Role::categorical;
  }
  return options;
}

}  // namespace odx
