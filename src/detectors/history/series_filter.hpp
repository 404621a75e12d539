// Predicts each of a patient's values of one test from the others, with a Kalman filter from each
// end. A filter keeps two accounts, one that believes the last value and one that takes it for
// wrong, and the next value decides between them. So a wrong value misleads no neighbour, and a
// change that lasts is soon believed.
#pragma once

#include <array>
#include <vector>

#include "detectors/history/dynamics.hpp"

namespace odx {

struct Observation {
  const Line* line;
  double y;         // less the trend, in spreads
  double unrest;    // a factor on the variance of its prediction
  double rounding;  // the variance that its grid gives it
  double stray;     // the density of y if it has nothing to do with the patient's other values
  double copied;    // its density if it was carried forward; 0 unless it repeats the value before
};

struct Guess {
  double weight = 0;
  double mean = 0;
  double variance = 1;
};

struct Forecast {
  // The likeliest account first, then the next; the past alone and the future alone, as beside a
  // lasting change. The weights add up to 1.
  std::array<Guess, 4> guesses;
  uint32_t depth = 0;  // how many other times it rests on
};

// Scratch space for one worker.
class SeriesFilter {
 public:
  // `series` is in the order of time. Writes one forecast for each of its values.
  void forecast(const Dynamics& dynamics, History history, const std::vector<Observation>& series,
                Forecast* forecasts);

  // A normal belief about the slow and the fast part, each in its own standard deviations.
  struct Account {
    double weight = 0;
    std::array<double, 2> mean{};
    std::array<double, 3> covariance{1, 0, 1};
  };
  struct Belief {
    std::array<Account, 2> accounts{{{1}, {0}}};  // the likelier first
    // The squared errors of the predictions so far, and their number; both fade.
    double errors = 0;
    double count = 0;
  };

 private:
  // The values of one time.
  struct Step {
    size_t begin;
    size_t end;
    std::array<double, 2> kept;  // of each part, since the step before
    Belief past;
  };
  std::vector<Step> steps_;
};

}  // namespace odx
