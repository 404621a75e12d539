#include "cbr/estimates/measurement.hpp"

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "schema/infer/shape.hpp"
#include "table/numbers.hpp"

namespace odx {
namespace {

// A score of up to so many grades stays classes.
constexpr size_t most_class_numbers = 20;
constexpr size_t few_classes = 5;
constexpr double largest_outcome = 1e100;

// Text is how users say "codes", but also how a CSV file arrives, so there the values decide.
bool looks_measured(const Categories& outcomes, const std::vector<double>& values) {
  if (outcomes.type == ColumnType::real || outcomes.type == ColumnType::integer) return true;
  const auto is_padded = [](const std::string& label) {
    return label.size() > 1 && label[0] == '0' && label[1] >= '0' && label[1] <= '9';
  };
  if (outcomes.type != ColumnType::text || any_of(outcomes.labels, is_padded)) return false;
  const Shape shape(values);
  return shape.thins_out() && !shape.is_scattered();
}

}  // namespace

std::optional<Measurement> Measurement::infer(const Cases& cases, std::optional<Role> declared,
                                              Context& context) {
  if (declared == Role::categorical) return std::nullopt;
  const Categories& outcomes = cases.schema.outcomes;
  const std::vector<NumberText> numbers =
      filtered(mapped(outcomes.labels, [](const std::string& text) { return parse_number(text); }),
               [](const NumberText& number) { return number.is_number(); });
  Measurement found;
  found.has_decimal_comma_ =
      count_if(numbers, [](const NumberText& number) { return is_missing(number.with_point); }) >
      count_if(numbers, [](const NumberText& number) { return is_missing(number.with_comma); });
  std::vector<double> values = filtered(found.read(cases.schema, cases.rows),
                                        [](double value) { return !is_missing(value); });
  const std::string name = in_quotes(cases.schema.outcome.value_or(""));
  if (declared && values.empty()) {
    fail(Fault::data, "types makes the outcome ", name, " numeric, but it holds no numbers");
  }
  if (!declared) {
    const bool are_many = numbers.size() > few_classes && !values.empty() &&
                          10 * numbers.size() >= 9 * outcomes.labels.size();
    if (!are_many) return std::nullopt;
    if (numbers.size() <= most_class_numbers || !looks_measured(outcomes, values)) {
      context.note(
          concat("Each of the ", numbers.size(), " numbers of the outcome ", name,
                 " is taken as a class. If it is a measurement, make it numeric in types."));
      return std::nullopt;
    }
  }
  const std::vector<NumberText> with_units =
      filtered(numbers, [](const NumberText& number) { return !number.unit.empty(); });
  for (const NumberText& number : with_units) {
    if (number.unit == with_units.front().unit) continue;
    fail(Fault::data, "the outcome ", name, " has numbers in more than one unit; convert them");
  }
  if (!declared) {
    context.note(concat("The outcome ", name, " is taken as a measurement, and is estimated. If ",
                        "its numbers are codes, make it categorical in types."));
  }
  found.cut_into_grades(std::move(values));
  return found;
}

void Measurement::cut_into_grades(std::vector<double> values) {
  cuts_.clear();
  sort_values(values);
  for (size_t grade = 1; grade < most_grades; ++grade) {
    const double cut = values[(values.size() - 1) * grade / most_grades];
    if (cut < values.back() && !contains(cuts_, cut)) cuts_.push_back(cut);
  }
  // Four in five values may be the largest.
  if (cuts_.empty() && values.front() < values.back()) {
    cuts_.push_back(values[count_below(values, values.back()) - 1]);
  }
}

void Measurement::leave_out(const std::vector<double>& codes) {
  codes_.insert(codes_.end(), codes.begin(), codes.end());
}

void Measurement::grade_again(const Cases& cases) {
  cut_into_grades(
      filtered(read(cases.schema, cases.rows), [](double value) { return !is_missing(value); }));
}

std::vector<double> Measurement::read(const Schema& schema, const Rows& rows) const {
  std::vector<double> by_code;
  for (const auto* labels : {&schema.outcomes.labels, &rows.unseen_outcomes}) {
    for (const std::string& label : *labels) {
      const NumberText number = parse_number(label);
      const double value =
          has_decimal_comma_ && number.is_ambiguous() ? number.with_comma : number.value();
      const bool is_real = std::abs(value) <= largest_outcome && !contains(codes_, value);
      by_code.push_back(is_real ? value : missing_real);
    }
  }
  return mapped(rows.outcome,
                [&](int32_t code) { return code == missing_code ? missing_real : by_code[code]; });
}

Categories Measurement::grades() const {
  Categories grades;
  for (size_t grade = 0; grade <= cuts_.size(); ++grade) {
    grades.labels.push_back(concat("grade ", grade + 1));
  }
  grades.index();
  return grades;
}

GradedCases Measurement::graded(const Cases& cases) const {
  GradedCases graded{cases.schema, cases.rows};
  graded.schema.outcomes = grades();
  const std::vector<double> values = read(cases.schema, cases.rows);
  for (size_t row = 0; row < values.size(); ++row) {
    graded.rows.outcome[row] = is_missing(values[row])
                                   ? missing_code
                                   : static_cast<int32_t>(count_below(cuts_, values[row]));
  }
  return graded;
}

}  // namespace odx
