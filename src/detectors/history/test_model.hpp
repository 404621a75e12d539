// What the history model knows of one test.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "detectors/cells/number_scale.hpp"
#include "detectors/history/dynamics.hpp"
#include "detectors/history/panel.hpp"
#include "detectors/history/trend.hpp"
#include "detectors/history/urn.hpp"

namespace odx {

// A test with fewer results is too rare to judge.
constexpr size_t fewest_results = 20;

// The errors of a test's predictions, in their standard deviations: a narrow t distribution, and a
// wide one that may lie to one side, as the flares of an enzyme do.
struct ErrorShape {
  double narrow = 0.9;
  double wide = 2.5;
  double wide_share = 0.05;
  double wide_shift = 0;

  struct Error {
    double size;
    double stray;  // its density if the value is wrong
  };
  static ErrorShape fit(const std::vector<Error>& errors);

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.narrow, self.wide, self.wide_share, self.wide_shift);
    archive.require(self.narrow > 0 && self.wide > 0 && self.wide_share >= 0 &&
                    self.wide_share < 1);
  }
};

// A number is predicted in two ways: from other patients alone, and with the patient's history.
struct View {
  Panel panel;
  ErrorShape shape;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.panel, self.shape);
  }
};

struct NumberModel {
  NumberScale scale;
  Trend centre;
  Trend spread;  // relative to its mean
  Dynamics dynamics;
  Trend unrest;  // the size of changes, relative to what the dynamics say: infants' are greater
  double repeat_share = 0;  // of the values that equal the patient's one before
  // Beyond these lay a group of values far from the rest, which taught the fit nothing.
  double floor = std::numeric_limits<double>::lowest();
  double ceiling = std::numeric_limits<double>::max();
  View alone;
  View with_history;

  // All but the views. Changes the `y` of the points.
  static NumberModel fit(std::vector<Point>& points, const PatientRecords& records);
  bool is_apart(double value) const { return value < floor || value > ceiling; }
  // A broken line may dip to 0 where the data are few.
  double spread_at(const Line& line) const { return std::max(spread.at(line), 0.2); }
  double unrest_at(const Line& line) const { return std::max(unrest.at(line), 0.2); }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.scale, self.centre, self.spread, self.dynamics, self.unrest, self.repeat_share,
            self.floor, self.ceiling, self.alone, self.with_history);
  }
};

struct TestModel {
  std::optional<NumberModel> numbers;
  // If words are among its usual results: each one's code, or -1 for any number, and its count.
  std::vector<int32_t> words;
  std::vector<double> word_counts;
  Urn urn;  // of the words
  double patients = 0;
  bool is_replicated =
      false;  // it is mostly measured several times at once, as a blood pressure may be
  // The ends of its usual numbers.
  double low = missing_real;
  double high = missing_real;

  // `points` need no `y`.
  static TestModel fit(std::vector<Point> points, const PatientRecords& records);
  // A word's place among `words`, or their number if it is none of them; and its share.
  size_t state_of(int32_t word) const {
    return std::find(words.begin(), words.end(), word) - words.begin();
  }
  double share(size_t state) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.numbers, self.words, self.word_counts, self.patients, self.is_replicated, self.low,
            self.high);
    if (archive.has_version(2)) archive(self.urn);
    archive.require(self.words.size() == self.word_counts.size());
  }
};

}  // namespace odx
