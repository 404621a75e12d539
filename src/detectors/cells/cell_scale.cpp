#include "detectors/cells/cell_scale.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantiles.hpp"
#include "dataset/scaling.hpp"

namespace odx {
namespace {

constexpr double largest_z = 1e30;
constexpr double widest_ratio = 1e100;
// Values on a grid often fall exactly on a bound. This keeps a change of units from deciding.
constexpr double past_rounding = 1 + 1e-7;
// A concentration of 0 or less is a code or a slip, however near to 0 the true ones come.
constexpr double shunned_sign_spreads = 6;

// The distance from a typical value to the next distinct one; 0 if there is none.
double grid_step(const std::vector<double>& sorted) {
  std::vector<double> steps;
  steps.reserve(sorted.size());
  for (size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
    while (end < sorted.size() && sorted[end] == sorted[begin]) ++end;
    if (end - begin == sorted.size()) return 0;
    const double below = begin > 0 ? sorted[begin] - sorted[begin - 1] : HUGE_VAL;
    const double above = end < sorted.size() ? sorted[end] - sorted[begin] : HUGE_VAL;
    steps.insert(steps.end(), end - begin, std::min(below, above));
  }
  return quantile(steps, 0.5);
}

// The last value before the upper tail jumps to over three times as much, or infinity.
double before_jump(const std::vector<double>& positive) {
  const auto tail = positive.end() - 1 - static_cast<ptrdiff_t>(positive.size() / 7);
  const auto last = std::adjacent_find(
      tail, positive.end(), [](double a, double b) { return b > 3 * a * past_rounding; });
  return last == positive.end() ? HUGE_VAL : *last;
}

}  // namespace

double wild_bound(const std::vector<double>& z) {
  constexpr double least_start = 2;
  const auto leap_from = [](double start) {
    return std::max(start + 4, 2 * start) * past_rounding;
  };
  const auto long_leap_from = [](double start) { return (6 * start + 8) * past_rounding; };
  for (size_t above = z.size() / 7; above > 0; --above) {
    const double start = std::max(z[z.size() - 1 - above], least_start);
    if (z[z.size() - above] > leap_from(start) ||
        z[z.size() - 1 - above / 2] > long_leap_from(start)) {
      return leap_from(start);
    }
  }
  return leap_from(std::max(z.back(), least_start));
}

CellScale::CellScale(std::vector<double> observed) {
  if (observed.empty()) return;
  sort_values(observed);
  choose_curve(observed);
  for (double& value : observed) value = curve(value);
  std::vector<double> scratch = observed;
  centre_ = sorted_quantile(observed, 0.5);
  spread_ = robust_spread(scratch, centre_);
  constexpr double largest_step = 2;  // that of a flag
  step_ = std::min(grid_step(observed) / spread_, largest_step);
  for (double& level : observed) level = (level - centre_) / spread_;
  wild_high_ = wild_bound(observed);
  std::reverse(observed.begin(), observed.end());
  for (double& z : observed) z = -z;
  wild_low_ = -wild_bound(observed);
}

void CellScale::choose_curve(const std::vector<double>& sorted) {
  const auto count = static_cast<double>(sorted.size());
  const auto first_zero = std::lower_bound(sorted.begin(), sorted.end(), 0.0);
  const std::vector<double> positive(std::upper_bound(first_zero, sorted.end(), 0.0), sorted.end());
  const auto negatives = static_cast<double>(first_zero - sorted.begin());
  const double not_positive = count - static_cast<double>(positive.size());
  if (positive.empty() || positive.front() == positive.back()) return;
  // Negative values that are many, and not one code such as -1, are measurements.
  const bool is_one_code =
      negatives < 0.15 * count && negatives > 2 && sorted.front() == first_zero[-1];
  if (negatives > std::max(1.0, 0.02 * count) && !is_one_code) return;

  median_ = sorted_quantile(positive, 0.5);
  // Both tails are bounded, so that no ratio to the median overflows.
  const double low = std::max(sorted_quantile(positive, 0.05), median_ / widest_ratio);
  const double high = std::min(sorted_quantile(positive, 0.95), median_ * widest_ratio);
  knee_ = low / 4;
  const double below = std::log(median_ / low);
  const double jump = before_jump(positive);
  const double above = std::log(std::min(high, jump) / median_);
  ceiling_ = std::min(1.5 * median_ * std::exp(std::min(3 * above, 100.0)), jump);
  if (!(below > 0 && above > 0)) return;
  // Half the power that would make the 5% and 95% quantiles symmetric: ratios between columns stay
  // nearly straight that way.
  const double symmetric = 2 * (below - above) / (below * below + above * above);
  power_ = std::clamp(symmetric / 2, -1.0, 1.0);
  if (std::abs(power_) < 1e-6) power_ = 0;
  constexpr double widest_bend = 5;  // in logarithms, so that no power overflows
  bent_low_ = -std::min(1.5 * below, widest_bend);
  bent_high_ = std::min(1.5 * above, widest_bend);

  const bool is_skewed = symmetric < 0.7 && sorted.size() >= 30;
  const double few = std::max(1.0, 0.005 * count);
  const double step = grid_step(positive);
  const bool is_count = median_ * past_rounding < 10 * step;
  // Zeros with values one step above them are the end of the column's own range.
  const bool reaches_zero = not_positive - negatives >= 2 && positive.front() < 1.4 * step;
  shuns_negative_ = (is_skewed && negatives <= few) || (is_one_code && !is_count);
  shuns_zero_ = is_skewed && not_positive <= few && !is_count && !reaches_zero;
}

double CellScale::curve(double value) const {
  if (knee_ == 0) return value;
  const double ratio = std::min(std::max(value, knee_), ceiling_) / median_;
  // Near the median, the difference keeps the digits that a large offset would cost the ratio.
  double level =
      ratio > 0.999 && ratio < 1.001 ? std::log1p((value - median_) / median_) : std::log(ratio);
  if (value < knee_) level += std::max(value / knee_ - 1, -largest_z);
  if (value > ceiling_) level += std::min(value / ceiling_ - 1, largest_z);
  if (power_ == 0) return level;
  const double inner = std::min(std::max(level, bent_low_), bent_high_);
  const double growth = std::expm1(power_ * inner);
  return growth / power_ + (level - inner) * (1 + growth);
}

double CellScale::apply(double value) const {
  if (std::isnan(value)) return value;
  const bool shunned = (value == 0 && shuns_zero_) || (value < 0 && shuns_negative_);
  const double z = (curve(value) - centre_) / spread_ - (shunned ? shunned_sign_spreads : 0);
  return std::clamp(z, -largest_z, largest_z);
}

double CellScale::invert(double z) const {
  double level = centre_ + z * spread_;
  if (knee_ == 0) return level;
  if (power_ != 0) {
    const double inner = std::min(std::max(level, std::expm1(power_ * bent_low_) / power_),
                                  std::expm1(power_ * bent_high_) / power_);
    level = std::log1p(power_ * inner) / power_ + (level - inner) / (1 + power_ * inner);
  }
  const double knee_level = std::log(knee_ / median_);
  if (level < knee_level) return std::max(0.0, knee_ * (1 + level - knee_level));
  const double ceiling_level = std::log(ceiling_ / median_);
  return level > ceiling_level ? ceiling_ * (1 + level - ceiling_level) : median_ * std::exp(level);
}

}  // namespace odx
