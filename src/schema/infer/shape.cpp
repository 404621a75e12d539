#include "schema/infer/shape.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace odx {
namespace {

double common_step(const std::vector<ValueCount>& piles) {
  constexpr double finest = 1000;  // steps in a unit
  int64_t step = 0;
  for (const ValueCount& pile : piles) {
    const double steps = (pile.value - piles[0].value) * finest;
    if (!(steps < 9e18) || std::abs(steps - std::round(steps)) > 1e-3) return 0;
    step = std::gcd(step, static_cast<int64_t>(std::llround(steps)));
  }
  return static_cast<double>(step) / finest;
}

// By medians, which neither a gross error nor the jump between two blocks of ids can move.
double density_among(const std::vector<ValueCount>& piles, size_t begin, size_t end) {
  std::vector<double> counts;
  for (size_t i = begin; i < end; ++i) counts.push_back(static_cast<double>(piles[i].count));
  return quantile(counts, 0.5) / median_gap(piles, begin, end);
}

// How many times denser the densest fifth of the distinct values is than each outer tenth, the
// lesser ratio first. They are 1 for numbers that were handed out, about 4 for a normal sample, and
// 1 and 18 for an exponential one.
std::pair<double, double> tail_ratios(const std::vector<ValueCount>& piles) {
  constexpr size_t parts = 5;
  const size_t size = piles.size();
  if (size < parts) return {1, 1};
  double peak = 0;
  for (size_t part = 0; part < parts; ++part) {
    const size_t begin = part * (size - 1) / parts;
    const size_t end = std::max(begin + 2, (part + 1) * (size - 1) / parts + 1);
    peak = std::max(peak, density_among(piles, begin, end));
  }
  const size_t outer = std::max<size_t>(size < 20 ? 2 : 4, size / 10);
  const double low = density_among(piles, 0, outer);
  const double high = density_among(piles, size - outer, size);
  return {peak / std::max(low, high), peak / std::min(low, high)};
}

}  // namespace

Shape::Shape(std::vector<double> values)
    : count_(static_cast<double>(values.size())), piles_(value_counts(std::move(values))) {
  if (!std::isfinite(piles_.back().value - piles_.front().value)) return;
  step_ = common_step(piles_);
  usual_gap_ = median_gap(piles_, 0, piles_.size());
  const auto [lesser, greater] = tail_ratios(piles_);
  has_two_tails_ = lesser >= 2.5;
  thins_out_ = has_two_tails_ || greater >= 5;
  for (size_t i = 0; i < piles_.size(); ++i) {
    const auto count = static_cast<double>(piles_[i].count);
    ties_ += count * (count - 1);
    commonest_ties_ = std::max(commonest_ties_, count * (count - 1));
    if (i > 0 && piles_[i].value - piles_[i - 1].value < 1.5 * step_) {
      neighbours_ += count * static_cast<double>(piles_[i - 1].count);
    }
  }
}

double Shape::tie_chance() const { return count_ > 1 ? ties_ / (count_ * (count_ - 1)) : 0; }

bool Shape::is_measured() const {
  return has_two_tails_ && distinct() >= 8 && neighbours_ >= 20 && ties_ < 1.6 * neighbours_ &&
         neighbours_ < 1.6 * ties_;
}

bool Shape::is_scattered() const {
  // A measurement may have one pile, at a limit.
  return step_ > 0 && usual_gap_ > 1.5 * step_ && ties_ - commonest_ties_ > 4 * (neighbours_ + 1);
}

bool Shape::is_numbering() const {
  if (is_scattered()) return true;
  // Values this far apart cannot tie. Amounts then show by spanning orders of magnitude.
  if (ties_ == 0 || usual_gap_ >= 10 * step_) {
    const size_t tenth = distinct() / 10;
    return !(thins_out_ && distinct() >= 30 &&
             piles_[distinct() - 1 - tenth].value > 5 * piles_[tenth].value);
  }
  if (thins_out_) return false;
  const auto is_as_high = [&](const ValueCount& pile) { return pile.count == piles_[0].count; };
  if (all_of(piles_, is_as_high)) return true;
  // A measurement can be level too, but it has no reason to start at 1, 101 or 20417.
  const double start = piles_[0].value;
  return start >= 1000 || (start >= 0 && std::fmod(start, 100) <= 2 * usual_gap_);
}

}  // namespace odx
