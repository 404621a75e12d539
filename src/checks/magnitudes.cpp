#include "checks/magnitudes.hpp"

#include <algorithm>

#include "base/double_pair.hpp"
#include "base/hash.hpp"
#include "base/quantiles.hpp"
#include "schema/schema.hpp"

namespace odx {
namespace {

constexpr double least_unit_factor = 8;

// A value in the emptiest octave that has a cluster on either side, if it is nearly empty. One pass
// over the values clears most columns.
std::optional<double> emptiest_octave(const std::vector<double>& values) {
  constexpr int bias = 1023;
  std::array<size_t, 2048> counts{};
  for (const double value : values) ++counts[(cell_bits(value) >> 52U) % counts.size()];
  counts[0] = 0;  // zero is zero in any unit
  const size_t total = sum_of(counts);
  std::optional<double> cut;
  double emptiest = 0.1;
  size_t below = 0;
  for (size_t octave = 1; below < total; below += counts[octave++]) {
    const size_t fewer = std::min(below, total - below - counts[octave]);
    if (fewer < std::max<size_t>(8, total / 33)) continue;
    const double fill = (static_cast<double>(counts[octave]) + 0.5) / static_cast<double>(fewer);
    if (fill >= emptiest) continue;
    emptiest = fill;
    cut = std::ldexp(1.5, static_cast<int>(octave) - bias);
  }
  return cut;
}

struct SizeCluster {
  explicit SizeCluster(std::vector<double> values)
      : count(values.size()),
        marks(quantiles(values, {landmark_shares.begin(), landmark_shares.end()})),
        size(mean_size(values, marks)),
        log_spread(std::log(marks[4] / marks[2])) {}

  // Codes and doses have a few levels, which may be any factor apart.
  bool is_measured() const { return value_counts(marks).size() >= 5; }

  size_t count;
  std::vector<double> marks;
  double size;
  double log_spread;
};

}  // namespace

double mean_size(const std::vector<double>& values, const std::vector<double>& landmarks) {
  // A sum of whole steps is the same in any order of the rows.
  constexpr double steps = 1U << 24U;
  const double low = landmarks[1];
  const double high = landmarks[5];
  const double step = std::max(-low, high) / steps;
  if (!std::isnormal(step)) return 0;
  const double per_step = 1 / step;
  using Steps = int32_t __attribute__((vector_size(8)));
  const auto whole_steps = [&](DoublePair pair) {
    const DoublePair size = pair_abs(pair_min(pair_max(pair, pair_of(low)), pair_of(high)));
    return __builtin_convertvector(__builtin_convertvector(size * per_step, Steps), DoublePair);
  };
  DoublePair sums{};
  for_each_pair(values, low, [&](DoublePair pair) { sums += whole_steps(pair); });
  const double filler = values.size() % 2 == 0 ? 0 : whole_steps(pair_of(low))[0];
  return (sums[0] + sums[1] - filler) / static_cast<double>(values.size()) * step;
}

std::optional<TwoSizes> find_two_sizes(const std::vector<double>& values,
                                       const std::vector<double>& landmarks) {
  const double low = landmarks.front();
  if (low < 0 || landmarks[landmark_shares.size() - 1] <= least_unit_factor * low) return {};
  const std::optional<double> cut = emptiest_octave(values);
  if (!cut) return {};
  std::vector<double> under;
  std::vector<double> over;
  for (const double value : values) {
    if (value > 0) (value < *cut ? under : over).push_back(value);
  }
  if (under.empty() || over.empty()) return {};
  const SizeCluster small(std::move(under));
  const SizeCluster large(std::move(over));
  const double factor = large.size / small.size;
  const double gap = std::log(large.marks.front() / small.marks.back());
  const auto [narrow, wide] = std::minmax(small.log_spread, large.log_spread);
  const bool are_apart = factor >= least_unit_factor && gap > std::max(1.0, 1.5 * (narrow + wide));
  if (!are_apart || wide > 3 * narrow || !small.is_measured() || !large.is_measured()) return {};
  return large.count <= small.count ? TwoSizes{large.count, factor}
                                    : TwoSizes{small.count, 1 / factor};
}

}  // namespace odx
