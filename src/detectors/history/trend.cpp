// Terms are added greedily while they lower the BIC. Each is fitted by generalised least squares
// (Prais and Winsten), so that a curve takes its shape from the changes within patients, and not
// from who happened to be seen at each age.
#include "detectors/history/trend.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/linalg.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

// These bound the cost.
constexpr size_t most_terms = 3;
constexpr size_t most_knots = 32;
constexpr size_t most_heights = 72;
// A height that rests on fewer patients would describe them, and not their kind.
constexpr double patients_a_height = 5;
constexpr double huber_reach = 2;
constexpr int refinements = 3;

class TrendFit {
 public:
  TrendFit(std::vector<Point>& points, double reach) : points_(points), reach_(reach) {
    for (const Point& point : points) patients_ += point.is_first ? 1 : 0;
  }

  Trend fit(double constant, const std::vector<Covariate>& covariates) {
    Trend trend{constant, {}};
    for (Point& point : points_) point.y -= constant;
    std::vector<TrendTerm> curves;
    std::vector<TrendTerm> steps;
    add_curves(TrendTerm::time, curves);
    for (const Covariate& covariate : covariates) {
      const auto position = static_cast<int32_t>(covariate.position);
      covariate.categorical ? add_steps(position, steps) : add_curves(position, curves);
    }
    while (trend.terms.size() < most_terms && curves.size() + steps.size() > 0) {
      weigh(nullptr);
      Choice curve = best_of(curves);
      Choice step = best_of(steps);
      if (curve.gain > 0 && !steps.empty()) {
        // What a category adds shows only once the curve is out of the way.
        weigh(&curve.term);
        std::vector<TrendTerm> crossed{curve.term};
        for (const TrendTerm& by : steps) add_crossing(curve.term, by, crossed);
        curve.term = best_of(crossed, -HUGE_VAL).term;
      }
      Choice& best = curve.gain >= step.gain ? curve : step;
      if (best.gain <= 0) break;
      for (int round = 0; round < refinements; ++round) {
        weigh(&best.term);
        if (round + 1 < refinements) move_knots(best.term);
        solve(best.term);
      }
      for (Point& point : points_) point.y -= best.term.at(*point.line);
      trend.terms.push_back(std::move(best.term));
    }
    return trend;
  }

 private:
  struct Choice {
    TrendTerm term;
    double gain;
  };

  std::vector<double> sorted_numbers(const TrendTerm& term) const {
    std::vector<double> sorted;
    for (const Point& point : points_) {
      if (const double x = term.number_of(*point.line); !is_missing(x)) sorted.push_back(x);
    }
    sort_values(sorted);
    return sorted;
  }

  // Gives each piece an equal share of the data and of the rise, so that knots gather where the
  // curve is steep, as growth is in infancy.
  void move_knots(TrendTerm& term) const {
    const size_t pieces = term.knots.size() - 1;
    if (pieces < 2) return;
    const std::vector<double> sorted = sorted_numbers(term);
    const auto rank = [&](size_t k) {
      return static_cast<double>(count_below(sorted, term.knots[k]));
    };
    const double* height = term.heights[term.levels.size()];
    std::vector<double> rises{0};
    for (size_t k = 0; k < pieces; ++k)
      rises.push_back(rises[k] + std::abs(height[k + 1] - height[k]));
    const auto length = [&](size_t k) {
      return (rises[k] / (rises[pieces] + 1e-300) +
              (rank(k) - rank(0)) / (rank(pieces) - rank(0))) /
             2;
    };
    std::vector<double> knots{term.knots.front()};
    for (size_t next = 1, k = 0; next < pieces; ++next) {
      const double wanted =
          static_cast<double>(next) / static_cast<double>(pieces) * length(pieces);
      while (length(k + 1) < wanted) ++k;
      const double part = (wanted - length(k)) / (length(k + 1) - length(k));
      const double knot = sorted[static_cast<size_t>(rank(k) + part * (rank(k + 1) - rank(k)))];
      if (knot > knots.back() && knot < term.knots.back()) knots.push_back(knot);
    }
    knots.push_back(term.knots.back());
    term.knots = std::move(knots);
  }

  // A straight line, and one with as many knots as the data bear.
  void add_curves(int32_t number, std::vector<TrendTerm>& curves) const {
    TrendTerm term;
    term.number = number;
    const std::vector<double> sorted = sorted_numbers(term);
    const auto most =
        static_cast<size_t>(std::min({std::cbrt(static_cast<double>(sorted.size())),
                                      patients_ / patients_a_height, 1.0 * most_knots}));
    for (const size_t count : {size_t{2}, most}) {
      term.knots.clear();
      for (size_t k = 0; k < count && count > 1 && !sorted.empty(); ++k) {
        // The ends stay clear of wild values.
        const double share = 0.005 + 0.99 * static_cast<double>(k) / static_cast<double>(count - 1);
        const double knot = sorted_quantile(sorted, share);
        if (term.knots.empty() || knot > term.knots.back()) term.knots.push_back(knot);
      }
      if (term.knots.size() > 1) curves.push_back(term);
    }
  }

  void add_steps(int32_t category, std::vector<TrendTerm>& steps) const {
    std::map<double, double> patients;
    std::map<double, const Point*> counted_for;
    const Point* first = nullptr;
    for (const Point& point : points_) {
      if (point.is_first) first = &point;
      const double level = point.line->covariates[category];
      if (!is_missing(level) && std::exchange(counted_for[level], first) != first)
        ++patients[level];
    }
    TrendTerm term;
    term.category = category;
    for (const auto& [level, count] : patients) {
      if (count >= patients_a_height) term.levels.push_back(level);
    }
    if (term.levels.size() > 1 && term.levels.size() <= most_heights) steps.push_back(term);
  }

  static void add_crossing(TrendTerm curve, const TrendTerm& by, std::vector<TrendTerm>& terms) {
    curve.category = by.category;
    curve.levels = by.levels;
    if (curve.levels.size() * curve.knots.size() <= most_heights) terms.push_back(std::move(curve));
  }

  // From the residuals that `term` would leave: their correlation with the one before, their
  // weights, and how far a patient's fall short of being independent even so.
  void weigh(const TrendTerm* term) {
    const size_t count = points_.size();
    std::vector<double> left(count);
    std::vector<double> squares(count);
    std::vector<double> changes;
    for (size_t i = 0; i < count; ++i) {
      left[i] = points_[i].y - (term != nullptr ? term->at(*points_[i].line) : 0);
      squares[i] = left[i] * left[i];
      if (!points_[i].is_first) changes.push_back(std::pow(left[i] - left[i - 1], 2));
    }
    const double variance = winsorised_variance(squares);
    const double change = changes.empty() ? 2 * variance : winsorised_variance(changes);
    correlation_ = std::clamp(1 - change / (2 * variance), 0.0, 0.999);
    stretch_ = 1 / std::sqrt(1 - correlation_ * correlation_);
    weights_.resize(count);
    const double reach = reach_ * std::sqrt(variance);
    double patient_sum = 0;
    double between = 0;
    double within = 1e-300;
    for (size_t i = 0; i < count; ++i) {
      const double u = whitened(i, left[i], i > 0 ? left[i - 1] : 0);
      // Squared, so that a wild value counts for less the wilder it is.
      weights_[i] = std::min(1.0, std::pow(reach / (std::abs(u) + 1e-300), 2));
      const double pull = u * weights_[i];
      if (points_[i].is_first) between += std::pow(std::exchange(patient_sum, 0), 2);
      patient_sum += pull;
      within += pull * pull;
    }
    design_effect_ = std::max(1.0, (between + patient_sum * patient_sum) / within);
  }

  double whitened(size_t i, double value, double before) const {
    return points_[i].is_first ? value : (value - correlation_ * before) * stretch_;
  }

  Choice best_of(std::vector<TrendTerm>& terms, double least_gain = 0) const {
    Choice best{{}, least_gain};
    for (TrendTerm& term : terms) {
      const double fall = solve(term) / design_effect_;
      const auto heights =
          static_cast<double>(std::max<size_t>(term.levels.size(), 1) * term.knots.size());
      const double gain = fall - (heights - 1) * std::log(patients_ + 20);
      if (gain > best.gain) best = {term, gain};
    }
    return best;
  }

  // Sets the heights, and returns the fall in deviance.
  double solve(TrendTerm& term) const {
    const size_t knots = term.knots.size();
    const size_t levels = std::max<size_t>(term.levels.size(), 1);
    Matrix gram(levels * knots, levels * knots, 0);
    std::vector<double> moments(gram.rows(), 0);
    std::vector<double> counts(levels, 0);
    double total = 1e-300;
    std::array<size_t, 4> columns{};
    std::array<double, 2> basis{};
    bool has_level = false;
    for (size_t i = 0; i < points_.size(); ++i) {
      const TrendTerm::Place place = term.place(*points_[i].line);
      const bool follows = std::exchange(has_level, place.level < levels) && !points_[i].is_first;
      if (!has_level) continue;
      const size_t column = place.level * knots + place.knot;
      columns = {column, knots > 1 ? column + 1 : column, columns[0], columns[1]};
      const double own = follows ? stretch_ : 1;
      const double back = follows ? -correlation_ * stretch_ : 0;
      const std::array<double, 4> x = {own * (1 - place.beyond), own * place.beyond,
                                       back * basis[0], back * basis[1]};
      basis = {1 - place.beyond, place.beyond};
      const double y = own * points_[i].y + (follows ? back * points_[i - 1].y : 0);
      for (size_t a = 0; a < x.size(); ++a) {
        moments[columns[a]] += weights_[i] * x[a] * y;
        for (size_t b = 0; b < x.size(); ++b)
          gram[columns[a]][columns[b]] += weights_[i] * x[a] * x[b];
      }
      total += weights_[i] * y * y;
      ++counts[place.level];
    }
    // A curve runs on level where it has no data.
    constexpr double stiffness = 0.1;
    for (size_t a = 0; a < gram.rows(); ++a) {
      gram[a][a] += 1e-3;
      if (a % knots == 0) continue;
      gram[a][a] += stiffness;
      gram[a - 1][a - 1] += stiffness;
      gram[a][a - 1] -= stiffness;
      gram[a - 1][a] -= stiffness;
    }
    invert_positive_definite(gram);
    double used = 0;
    for (const double count : counts) used += count;
    term.heights = Matrix(term.levels.size() + 1, knots, 0);
    double explained = 0;
    for (size_t a = 0; a < gram.rows(); ++a) {
      double height = 0;
      for (size_t b = 0; b < gram.rows(); ++b) height += gram[a][b] * moments[b];
      explained += height * moments[a];
      term.heights[a / knots][a % knots] = height;
      if (!term.levels.empty())
        term.heights[levels][a % knots] += height * counts[a / knots] / used;
    }
    return -used * std::log(std::max(1 - explained / total, 1e-12));
  }

  std::vector<Point>& points_;
  double reach_;  // in standard deviations, of full weight
  double patients_ = 0;
  double correlation_ = 0;
  double stretch_ = 1;
  double design_effect_ = 1;
  std::vector<double> weights_;
};

}  // namespace

TrendTerm::Place TrendTerm::place(const Line& line) const {
  Place place{0, 0, 0};
  while (place.level < levels.size() && levels[place.level] != line.covariates[category])
    ++place.level;
  if (knots.size() == 1) return place;
  double x = number_of(line);
  if (is_missing(x)) x = (knots[knots.size() / 2] + knots[(knots.size() - 1) / 2]) / 2;
  place.knot = std::clamp<size_t>(count_below(knots, x), 1, knots.size() - 1) - 1;
  // Past its ends, a curve keeps its slope for the length of one more piece.
  const double beyond = (x - knots[place.knot]) / (knots[place.knot + 1] - knots[place.knot]);
  place.beyond = std::clamp(beyond, -1.0, 2.0);
  return place;
}

double TrendTerm::at(const Line& line) const {
  const auto [level, knot, beyond] = place(line);
  const double* height = heights[level] + knot;
  return knots.size() == 1 ? height[0] : height[0] + beyond * (height[1] - height[0]);
}

Trend Trend::of_centre(std::vector<Point>& points, const std::vector<Covariate>& covariates) {
  return TrendFit(points, huber_reach).fit(0, covariates);
}

Trend Trend::of_mean(std::vector<Point>& points, const std::vector<Covariate>& covariates) {
  double sum = 0;
  for (const Point& point : points) sum += point.y;
  return TrendFit(points, HUGE_VAL).fit(sum / static_cast<double>(points.size()), covariates);
}

double Trend::at(const Line& line) const {
  double sum = constant;
  for (const TrendTerm& term : terms) sum += term.at(line);
  return sum;
}

bool Trend::reads_within(size_t covariates) const {
  return std::all_of(terms.begin(), terms.end(), [&](const TrendTerm& term) {
    return std::max(term.number, term.category) < static_cast<int64_t>(covariates) &&
           (term.levels.empty() || term.category != TrendTerm::none);
  });
}

double winsorised_variance(const std::vector<double>& squares) {
  // From above, since with many ties the median is 0. No scaled value matters beyond the first
  // bound.
  double variance = 4;
  for (int round = 0; round < 8; ++round) {
    double sum = 0;
    for (const double square : squares) sum += std::min(square, 9 * variance);
    const double next = sum / static_cast<double>(squares.size());
    if (std::abs(std::exchange(variance, next) - next) < 0.02 * next) break;
  }
  return std::max(variance, 1e-12);
}

}  // namespace odx
