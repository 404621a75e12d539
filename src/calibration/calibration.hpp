// From a score to the chance that an error-free row scores as high.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/matrix.hpp"

namespace odx {

// Ranks serve up to the highest few scores.
constexpr size_t most_unranked = 10;

// What a kind of score is like, in its own units.
struct ScoreShape {
  // Above 0, the tail is modelled on log(1 + score / bend), as suits distances.
  double bend = 0;
  // Bounded things, such as a rare category, add less than this. A smaller step is never gross.
  double least_gap = std::numeric_limits<double>::infinity();
};

// Scores above the fence are gross: too far from the bulk to be its tail. `sorted` ascends.
double gross_fence(const std::vector<double>& sorted, const ScoreShape& shape);

class Calibration {
 public:
  // Takes each score for its own surprise.
  Calibration() = default;
  // From the scores of at least one training row, none missing or negative.
  Calibration(std::vector<double> scores, const ScoreShape& shape);
  // The same from rows of `patients`, with missing scores passed over and none taken for gross.
  // Ranks and the tail count patients, since one patient's rows are apt to score alike.
  static Calibration of_patients(const std::vector<double>& scores, const Positions& patients,
                                 double bend);

  // Minus the log of the p-value: continuous, and rising with the score however large that is.
  double surprise(double score) const;
  double p_value(double score) const;
  // The least score whose p-value is at most `alpha`.
  double least_score_within(double alpha) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.scores_, self.surprises_, self.bend_, self.tail_unit_, self.tail_rows_);
    archive.require(!self.scores_.empty() && self.scores_.size() == self.surprises_.size());
  }

 private:
  friend struct Format1;
  // Ranks serve up to the `unranked` highest scores, and the tail's unit comes from the `tail`
  // highest.
  void learn(const std::vector<double>& sorted, const ScoreShape& shape, size_t unranked,
             size_t tail);

  std::vector<double> scores_{0};  // rising knots, the last of which begins the modelled tail
  std::vector<double> surprises_{0};
  double bend_ = 0;
  double tail_unit_ = 1;
  double tail_rows_ = 0;  // how many scores the unit rests on; 0 if it is known
};

// The shape of distances whose typical size is that of `scores`.
ScoreShape distance_shape(std::vector<double> scores, double least_gap);

}  // namespace odx
