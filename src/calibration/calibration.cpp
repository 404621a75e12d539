#include "calibration/calibration.hpp"

#include <cstring>

#include "base/hash.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

constexpr size_t longest_tail = 30;
constexpr size_t most_censored = 2;

double bent(double score, double bend) { return bend > 0 ? std::log1p(score / bend) : score; }
double unbent(double level, double bend) { return bend > 0 ? std::expm1(level) * bend : level; }

// Rounding alone never parts two scores by more than this share.
bool is_clearly_above(double score, double other) { return score - other > 1e-9 * score; }

// Kish's: how many rows tell as much as one independent row, of whether a score is in the top
// quarter.
double design_effect(const std::vector<double>& scores, const std::vector<double>& sorted,
                     const Positions& patients) {
  const double quartile = sorted_quantile(sorted, 0.75);
  const auto is_high = [quartile](double score) { return is_clearly_above(score, quartile); };
  const double share =
      static_cast<double>(count_if(sorted, is_high)) / static_cast<double>(sorted.size());
  std::vector<double> sums(scores.size(), 0);
  double apart = 1e-9;
  for (size_t i = 0; i < scores.size(); ++i) {
    if (is_missing(scores[i])) continue;
    const double excess = (is_high(scores[i]) ? 1 : 0) - share;
    sums[patients[i]] += excess;
    apart += excess * excess;
  }
  return std::max(1.0, std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / apart);
}

}  // namespace

double gross_fence(const std::vector<double>& sorted, const ScoreShape& shape) {
  // The bulk's unit is the rise over which its tail thins by a factor e, taken where up to a
  // quarter of gross rows cannot reach.
  const double median = sorted_quantile(sorted, 0.5);
  const double upper = bent(sorted_quantile(sorted, 0.75), shape.bend);
  const double unit = (upper - bent(sorted_quantile(sorted, 0.25), shape.bend)) / std::log(3.0);
  constexpr double far_units = 12;
  constexpr double far_gaps = 5;
  constexpr double gap_units = 4;
  const double fence =
      std::max(unbent(upper + far_units * unit, shape.bend), median + far_gaps * shape.least_gap);
  for (size_t i = sorted.size() - sorted.size() / 4; i < sorted.size() && sorted[i] < fence; ++i) {
    if (sorted[i] - sorted[i - 1] > shape.least_gap &&
        bent(sorted[i], shape.bend) - bent(sorted[i - 1], shape.bend) > gap_units * unit) {
      return (sorted[i - 1] + sorted[i]) / 2;
    }
  }
  return fence;
}

ScoreShape distance_shape(std::vector<double> scores, double least_gap) {
  if (scores.empty()) return {};
  // Where most rows have duplicates, the typical distance is 0 and says nothing.
  constexpr double least_bend = 0.05;
  return {std::max(quantile(scores, 0.5), least_bend * least_gap), least_gap};
}

Calibration::Calibration(std::vector<double> scores, const ScoreShape& shape) {
  sort_values(scores);
  scores.erase(std::upper_bound(scores.begin() + 1, scores.end(), gross_fence(scores, shape)),
               scores.end());
  learn(scores, shape, std::min((scores.size() + 1) / 2, most_unranked),
        std::min(scores.size() / 2, longest_tail));
}

Calibration Calibration::of_patients(const std::vector<double>& scores, const Positions& patients,
                                     double bend) {
  std::vector<double> sorted = filtered(scores, [](double score) { return !is_missing(score); });
  if (sorted.empty()) return {};
  sort_values(sorted);
  const double design = design_effect(scores, sorted, patients);
  const auto rows_for = [design](size_t count) {
    return static_cast<size_t>(std::round(design * static_cast<double>(count)));
  };
  Calibration calibration;
  calibration.learn(sorted, {bend}, std::min((sorted.size() + 1) / 2, rows_for(most_unranked)),
                    std::min(sorted.size() / 2, rows_for(longest_tail)));
  calibration.tail_rows_ = std::max(3.0, calibration.tail_rows_ / design);
  return calibration;
}

void Calibration::learn(const std::vector<double>& sorted, const ScoreShape& shape, size_t unranked,
                        size_t tail) {
  bend_ = shape.bend;
  const size_t count = sorted.size();
  const auto surprise_at = [count](size_t place) {
    return std::log(static_cast<double>(count + 1) / static_cast<double>(count - place));
  };

  scores_ = {sorted.front()};
  surprises_ = {0};
  for (size_t above = count; above > unranked;) {
    above = std::max(unranked, above - 1 - above / 16);
    size_t place = count - above;
    if (!is_clearly_above(sorted[place], scores_.back())) continue;
    while (!is_clearly_above(sorted[place], sorted[place - 1])) --place;  // Ties count in full.
    scores_.push_back(sorted[place]);
    surprises_.push_back(surprise_at(place));
  }

  // The unit of an exponential tail: the mean excess of the highest scores over the next one. The
  // very highest count as the next below them, so that an error cannot hide itself.
  const size_t censored = std::min(tail / 3, most_censored);
  const double base = bent(sorted[count - 1 - tail], bend_);
  double excess = 0;
  for (size_t i = count - tail; i < count; ++i) {
    excess += bent(sorted[std::min(i, count - 1 - censored)], bend_) - base;
  }
  tail_rows_ = static_cast<double>(std::max<size_t>(tail - censored, 3));
  // Where those scores are all tied, a step of the least gap is a surprise of about 10.
  const double step = std::isfinite(shape.least_gap) ? shape.least_gap : 1;
  const double least_unit = (bent(scores_.back() + step, bend_) - bent(scores_.back(), bend_)) /
                            (excess > 1e-9 * base ? 1e6 : 10);
  tail_unit_ =
      std::max({excess / std::max(1.0, static_cast<double>(tail - censored)), least_unit, 1e-300});
}

double Calibration::surprise(double score) const {
  // std::upper_bound, less the branches that it would mispredict for every row.
  size_t above = 0;
  for (size_t left = scores_.size(); left > 0; left /= 2) {
    above += static_cast<size_t>(!(score < scores_[above + left / 2])) * (left - left / 2);
  }
  if (above == 0) return 0;
  if (above < scores_.size()) {
    const double part = (score - scores_[above - 1]) / (scores_[above] - scores_[above - 1]);
    return std::min(surprises_[above - 1] + part * (surprises_[above] - surprises_[above - 1]),
                    surprises_[above]);
  }
  // An exponential tail, averaged over the doubt about its unit.
  const double units = (bent(score, bend_) - bent(scores_.back(), bend_)) / tail_unit_;
  if (tail_rows_ == 0) return surprises_.back() + units;
  return surprises_.back() + tail_rows_ * std::log1p(std::min(units, 1e300) / tail_rows_);
}

double Calibration::p_value(double score) const { return std::exp(-surprise(score)); }

double Calibration::least_score_within(double alpha) const {
  // Doubles that are not negative are in the order of their bits, so halving those is exact.
  const auto score_of = [](uint64_t bits) {
    double score = 0;
    std::memcpy(&score, &bits, sizeof score);
    return score;
  };
  uint64_t low = 0;
  uint64_t high = cell_bits(std::numeric_limits<double>::max());
  while (low < high) {
    const uint64_t middle = low + (high - low) / 2;
    if (p_value(score_of(middle)) <= alpha) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return score_of(low);
}

}  // namespace odx
