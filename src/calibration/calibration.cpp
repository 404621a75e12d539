#include "calibration/calibration.hpp"

#include <limits>

#include "base/hash.hpp"
#include "base/quantiles.hpp"

namespace odx {

Calibration::Calibration(std::vector<double> scores) {
  sort_values(scores);
  const size_t count = scores.size();
  const size_t tail = std::min(count - 1, std::max<size_t>(10, count / 100));
  for (size_t above = count; above > tail; above -= 1 + above / 16) {
    const double score = scores[count - above];
    if (!scores_.empty() && score <= scores_.back()) continue;
    scores_.push_back(score);
    surprises_.push_back(std::log(static_cast<double>(count) / static_cast<double>(above)));
  }
  tail_unit_ = std::max((scores[count - 1 - tail / 2] - scores_.back()) / std::log(2.0), 1e-12);
}

double Calibration::surprise(double score) const {
  const size_t above = std::upper_bound(scores_.begin(), scores_.end(), score) - scores_.begin();
  if (above == 0) return 0;
  const double excess = score - scores_[above - 1];
  if (above == scores_.size()) return surprises_.back() + excess / tail_unit_;
  return surprises_[above - 1] + excess / (scores_[above] - scores_[above - 1]) *
                                     (surprises_[above] - surprises_[above - 1]);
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
