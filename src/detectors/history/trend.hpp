// How a test's values depend on time and on the covariates, as height does on age and sex: a sum
// of a few broken lines, each of which may differ by a category.
#pragma once

#include <vector>

#include "detectors/history/line.hpp"

namespace odx {

// A value of one test. Each patient's are together, in the order of time.
struct Point {
  const Line* line;
  double y;
  bool is_first;  // of its patient
};

struct TrendTerm {
  static constexpr int32_t none = -1;
  static constexpr int32_t time = -2;

  int32_t number = none;  // positions among the covariates
  int32_t category = none;
  std::vector<double> knots{0};
  std::vector<double> levels;  // the categories that have a curve of their own
  Matrix heights;              // at the knots: a row for each level, and one for any other

  struct Place {
    size_t level;
    size_t knot;
    double beyond;  // the share of the way to the next knot
  };
  double number_of(const Line& line) const {
    return number == none ? 0 : number == time ? line.time : line.covariates[number];
  }
  Place place(const Line& line) const;
  double at(const Line& line) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.number, self.category, self.knots, self.levels, self.heights);
    archive.require(self.number >= time && self.category >= none && !self.knots.empty() &&
                    self.heights.columns() == self.knots.size() &&
                    self.heights.rows() == self.levels.size() + 1);
  }
};

struct Trend {
  double constant = 0;
  std::vector<TrendTerm> terms;

  // Each leaves the residuals in `points`. The centre resists wild values; the mean is for values
  // that are bounded.
  static Trend of_centre(std::vector<Point>& points, const std::vector<Covariate>& covariates);
  static Trend of_mean(std::vector<Point>& points, const std::vector<Covariate>& covariates);
  double at(const Line& line) const;
  bool reads_within(size_t covariates) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.constant, self.terms);
  }
};

// The mean of `squares`, each of which counts for at most three standard deviations.
double winsorised_variance(const std::vector<double>& squares);

}  // namespace odx
