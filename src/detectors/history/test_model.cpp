#include "detectors/history/test_model.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "base/quantiles.hpp"
#include "detectors/cells/column.hpp"

namespace odx {
namespace {

// The mean log density, in the user's units, of each value given the patient's one before, or if
// few have one, of the values themselves.
double fit_of_scale(const NumberScale& scale, const std::vector<Point>& points, bool by_changes) {
  constexpr size_t most_read = 1000;
  std::vector<double> changes;
  std::vector<double> steps;
  for (size_t i = 0; i < points.size(); i += 1 + points.size() / most_read) {
    if (by_changes && points[i].is_first) continue;
    const Scaled scaled = scale.at(points[i].line->value);
    changes.push_back(scaled.z - (by_changes ? scale.at(points[i - 1].line->value).z : 0));
    steps.push_back(scaled.slope * scale.step());
  }
  std::vector<double> squares = changes;
  const double centre = quantile(squares, 0.5);
  for (double& square : squares) square = std::pow(square - centre, 2);
  const double variance = 0.8 * winsorised_variance(squares);
  double sum = 0;
  for (size_t i = 0; i < changes.size(); ++i) {
    // No chance is above 1, and a wild value says nothing of the scale.
    sum += std::log(std::min(1.0, (t_density(changes[i] - centre, variance) + 1e-4) * steps[i]) +
                    1e-300);
  }
  return sum / static_cast<double>(changes.size());
}

// Most measurements vary in proportion to their size, so the logarithm has to be clearly beaten.
NumberScale choose_scale(const std::vector<double>& sorted, const std::vector<Point>& points) {
  if (sorted.front() == sorted.back())
    return NumberScale::vague(sorted.front(), std::abs(sorted.front()));
  const auto later =
      std::count_if(points.begin(), points.end(), [](auto& p) { return !p.is_first; });
  const bool by_changes = 2 * static_cast<size_t>(later) > points.size();
  const NumberScale linear = NumberScale::linear(sorted);
  const NumberScale logarithmic = linear.logarithmic(sorted);
  const double gain =
      fit_of_scale(linear, points, by_changes) - fit_of_scale(logarithmic, points, by_changes);
  constexpr double clear_gain = 0.03;
  return gain > clear_gain ? linear : logarithmic;
}

Trend fit_spread(std::vector<Point> points, const std::vector<Covariate>& covariates) {
  if (points.size() < fewest_results) return {1, {}};
  std::vector<double> squares;
  squares.reserve(points.size());
  for (const Point& point : points) squares.push_back(point.y * point.y);
  const double reach = 3 * std::sqrt(winsorised_variance(squares));
  double sum = 1e-300;
  for (Point& point : points) sum += point.y = std::min(std::abs(point.y), reach);
  for (Point& point : points) point.y *= static_cast<double>(points.size()) / sum;
  Trend spread = Trend::of_mean(points, covariates);
  spread.constant = 1;
  return spread;
}

std::vector<Point> standard_changes(const std::vector<Point>& points, const Dynamics& dynamics) {
  std::vector<Point> changes;
  bool is_first = true;
  for (size_t i = 1; i < points.size(); ++i) {
    is_first = is_first || points[i].is_first;
    if (points[i].is_first || are_simultaneous(*points[i - 1].line, *points[i].line)) continue;
    const double variance =
        2 * dynamics.semivariance(points[i].line->time - points[i - 1].line->time);
    changes.push_back({points[i].line, (points[i].y - points[i - 1].y) / std::sqrt(variance),
                       std::exchange(is_first, false)});
  }
  return changes;
}

// The points but those that repeat the value before, where `is_copy` says so of the two.
template <class IsCopy>
std::vector<Point> without_copies(const std::vector<Point>& points, const IsCopy& is_copy) {
  std::vector<Point> kept;
  for (const Point& point : points) {
    const bool repeats = !point.is_first && point.line->value == kept.back().line->value;
    if (!repeats || !is_copy(*kept.back().line, *point.line)) kept.push_back(point);
  }
  return kept;
}

// The values at either end that a gap of two interquartile ranges parts from the rest, if they are
// enough to bend the fit and too few to be a kind of patient: a pile of 999, or another unit.
// Returns the bounds of the rest, which take in such a gap.
std::array<double, 2> bounds_of_bulk(const std::vector<double>& sorted, const NumberScale& scale) {
  std::array<double, 2> bounds{-HUGE_VAL, HUGE_VAL};
  const auto z = [&](size_t i) { return scale.at(sorted[i]).z; };
  const size_t count = sorted.size();
  const double gap = 2 * (z(3 * count / 4) - z(count / 4));
  // The grades of a dipstick all lie apart.
  constexpr size_t fewest_values = 10;
  constexpr size_t fewest_apart = 5;
  if (gap == 0 || value_counts(sorted).size() < fewest_values) return bounds;
  const auto most_apart = static_cast<size_t>(most_wrong * static_cast<double>(count));
  for (size_t apart = fewest_apart; apart <= most_apart; ++apart) {
    if (z(apart) - z(apart - 1) > gap) bounds[0] = scale.value_at(z(apart) - gap);
    const size_t last = count - apart - 1;
    if (z(last + 1) - z(last) > gap) bounds[1] = scale.value_at(z(last) + gap);
  }
  return bounds;
}

// Whether there are values beyond `bound` on this `side`, -1 or 1, and the trend follows few of
// them there. Infants' weights lie apart too, but their age accounts for it.
bool is_unexplained(const std::vector<Point>& points, const std::vector<Covariate>& covariates,
                    const NumberScale& scale, double bound, double side) {
  if (std::isinf(bound)) return false;
  std::vector<Point> scaled = points;
  for (Point& point : scaled) point.y = scale.at(point.line->value).z;
  const Trend centre = Trend::of_centre(scaled, covariates);
  double balance = 0;
  for (const Point& point : points) {
    if (side * (point.line->value - bound) <= 0) continue;
    const double z = scale.at(point.line->value).z;
    balance += std::abs(z - centre.at(*point.line)) > std::abs(z) / 2 ? 1 : -1;
  }
  return balance > 0;
}

std::vector<double> sorted_values(const std::vector<Point>& points) {
  std::vector<double> values = mapped(points, [](const Point& point) { return point.line->value; });
  sort_values(values);
  return values;
}

// Keeps the points that `suits`, and marks the first that is left of each patient.
template <class Suits>
void keep_points(std::vector<Point>& points, const Suits& suits) {
  size_t kept = 0;
  bool is_first = false;
  for (const Point& point : points) {
    is_first = is_first || point.is_first;
    if (suits(*point.line)) points[kept++] = {point.line, 0, std::exchange(is_first, false)};
  }
  points.resize(kept);
}

bool has_replicates(const std::vector<Point>& points) {
  size_t times = 0;
  size_t replicates = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    const Line& line = *points[i].line;
    if (points[i].is_first || !are_simultaneous(*points[i - 1].line, line)) {
      ++times;
    } else if (line.word < 0 && line.value != points[i - 1].line->value) {
      ++replicates;
    }
  }
  return 2 * replicates > times;
}

void learn_words(const std::vector<Point>& points, TestModel& model) {
  std::map<int32_t, double> counts;
  size_t words = 0;
  for (const Point& point : points) {
    ++counts[point.line->word];
    words += point.line->word < 0 ? 0 : 1;
  }
  // An odd word among numbers, such as "haemolysed", says only that there is no result. Many
  // different ones are free text.
  constexpr size_t most_words = 32;
  if (points.size() < fewest_results || 10 * words < points.size() || counts.size() > most_words)
    return;
  for (const auto& [word, count] : counts) {
    model.words.push_back(word);
    model.word_counts.push_back(count);
  }
  std::vector<std::vector<StateCount>> patients;
  for (size_t begin = 0, end = 1; begin < points.size(); begin = end++) {
    std::map<int32_t, double> own{{points[begin].line->word, 1}};
    for (; end < points.size() && !points[end].is_first; ++end) {
      const Line& line = *points[end].line;
      const Line& before = *points[end - 1].line;
      if (line.word != before.word || !are_simultaneous(before, line)) ++own[line.word];
    }
    patients.push_back(mapped(own, [&](const auto& word) {
      return StateCount{word.second, model.share(model.state_of(word.first))};
    }));
  }
  model.urn = Urn::fit(patients);
}

}  // namespace

// EM, in which the default shape counts as some errors, and a few values may be wrong.
ErrorShape ErrorShape::fit(const std::vector<Error>& errors) {
  const ErrorShape prior;
  constexpr double imagined = 10;
  constexpr double imagined_wide = 3;
  // Records are not clean: some values are stray, and more are off by a few standard
  // deviations.
  constexpr double stray_rate = 0.01;
  constexpr double near_miss_rate = 0.02;
  constexpr double near_miss_size = 6;
  constexpr int rounds = 10;
  constexpr size_t most_read = 3000;
  ErrorShape shape;
  for (int round = 0; round < rounds; ++round) {
    double narrow_count = imagined;
    double narrow_squares = imagined * prior.narrow * prior.narrow;
    double wide_count = imagined_wide;
    double wide_mass = imagined_wide;
    double wide_sum = 0;
    double wide_squares = imagined_wide * prior.wide * prior.wide;
    for (size_t i = 0; i < errors.size(); i += 1 + errors.size() / most_read) {
      const double size = errors[i].size;
      const double away = size - shape.wide_shift;
      const double narrow = (1 - shape.wide_share) * t_density(size, shape.narrow * shape.narrow);
      const double wide = shape.wide_share * t_density(away, shape.wide * shape.wide);
      const double total = narrow + wide + stray_rate * errors[i].stray +
                           near_miss_rate * t_density(size, near_miss_size * near_miss_size);
      narrow_count += narrow / total;
      narrow_squares += narrow / total * 8 / (7 + std::pow(size / shape.narrow, 2)) * size * size;
      const double pull = wide / total * 8 / (7 + std::pow(away / shape.wide, 2));
      wide_count += wide / total;
      wide_mass += pull;
      wide_sum += pull * size;
      wide_squares += pull * away * away;
    }
    shape = {std::sqrt(narrow_squares / narrow_count), std::sqrt(wide_squares / wide_count),
             wide_count / (wide_count + narrow_count + imagined_wide / prior.wide_share),
             wide_sum / wide_mass};
  }
  return shape;
}

NumberModel NumberModel::fit(std::vector<Point>& points, const PatientRecords& records) {
  const std::vector<Covariate>& covariates = records.covariates;
  NumberModel model;
  std::vector<double> sorted = sorted_values(points);
  model.scale = choose_scale(sorted, points);
  if (!records.is_screened) {
    const std::array<double, 2> bounds = bounds_of_bulk(sorted, model.scale);
    if (is_unexplained(points, covariates, model.scale, bounds[0], -1)) model.floor = bounds[0];
    if (is_unexplained(points, covariates, model.scale, bounds[1], 1)) model.ceiling = bounds[1];
  }
  keep_points(points, [&](const Line& line) { return !model.is_apart(line.value); });
  if (points.size() < sorted.size()) {
    sorted = sorted_values(points);
    model.scale = choose_scale(sorted, points);
  }
  double later = 1;
  for (size_t i = 1; i < points.size(); ++i) {
    if (points[i].is_first || are_simultaneous(*points[i - 1].line, *points[i].line)) continue;
    ++later;
    model.repeat_share += points[i].line->value == points[i - 1].line->value ? 1 : 0;
  }
  model.repeat_share /= later;
  for (Point& point : points) point.y = model.scale.at(point.line->value).z;
  // Copies would flatten a curve of growth. Once it is known, they are the repeats across which it
  // moves by several steps of the grid.
  std::vector<Point> changed =
      without_copies(points, [](const Line&, const Line&) { return true; });
  model.centre = Trend::of_centre(changed, covariates);
  points = without_copies(points, [&](const Line& before, const Line& line) {
    const double rise = model.centre.at(line) - model.centre.at(before);
    return std::abs(rise) > 5 * model.scale.grid_width(model.scale.at(line.value));
  });
  for (Point& point : points) point.y -= model.centre.at(*point.line);
  model.spread = fit_spread(points, covariates);
  for (Point& point : points) point.y /= model.spread_at(*point.line);
  if (sorted.front() < sorted.back()) model.dynamics = Dynamics::fit(points);
  model.unrest = fit_spread(standard_changes(points, model.dynamics), covariates);
  return model;
}

double TestModel::share(size_t state) const {
  return (state < words.size() ? word_counts[state] : 0.5) /
         std::accumulate(word_counts.begin(), word_counts.end(), 0.5);
}

TestModel TestModel::fit(std::vector<Point> points, const PatientRecords& records) {
  TestModel model;
  model.is_replicated = has_replicates(points);
  model.patients = static_cast<double>(count_if(points, std::mem_fn(&Point::is_first)));
  learn_words(points, model);
  keep_points(points, [](const Line& line) { return line.word < 0; });
  if (points.size() < fewest_results) return model;
  std::vector<double> values = mapped(points, [](const Point& point) { return point.line->value; });
  model.numbers = NumberModel::fit(points, records);
  values =
      filtered(std::move(values), [&](double value) { return !model.numbers->is_apart(value); });
  const std::vector<double> ends = quantiles(values, {rare_share, 1 - rare_share});
  model.low = ends[0];
  model.high = ends[1];
  return model;
}

}  // namespace odx
