#include "checks/sentinels.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/quantiles.hpp"
#include "schema/infer/shape.hpp"

namespace odx {
namespace {

// One or two such values are more likely errors, which the detectors will flag.
constexpr size_t fewest_coded_cells = 3;
constexpr size_t fewest_other_cells = 10;

// Codes fill a field of some width: with one digit repeated (77, 888), or from its top down (99,
// 98, 9996). Negative ones may also count down from -1.
bool is_usual_code(double value) {
  const double size = std::abs(value);
  for (const double code : {9.99, 88.8, 99.9, 88.88, 99.99, 777.7, 888.8, 999.9}) {
    if (size == code) return true;
  }
  if (size != std::floor(size)) return false;
  if (size < 10) return value < 0 || value >= 7;
  for (int64_t ones = 11; ones < 1'000'000'000; ones = 10 * ones + 1) {
    const auto unit = static_cast<double>(ones);
    if (size > 9 * unit) continue;
    return size >= 9 * unit - (ones == 11 ? 5 : 9) ||
           (size >= 5 * unit && std::fmod(size, unit) == 0);
  }
  return false;
}

// A cheap test that columns of counts fail at once: they have values that are next to nothing.
bool zero_could_be_apart(const Numbers& numbers, double high) {
  if (numbers.is_whole && numbers.greatest < 10) return false;
  const double tiny = (high > 0 ? high : numbers.greatest) / 16;
  const double near_zero = numbers.is_whole ? std::max(tiny, 2.0) : tiny;
  // One test of both bounds, since which of them a value fails cannot be predicted.
  return !any_of(numbers.values,
                 [near_zero](double value) { return std::min(value, near_zero - value) > 0; });
}

size_t cells_in(const std::vector<ValueCount>& piles) {
  return sum_of(mapped(piles, &ValueCount::count));
}

// Whether the whole numbers between two piles would have had five cells or more, had the counts
// changed smoothly from one to the other. That they have none is then no accident (p < 0.01).
bool is_hole_between(const ValueCount& a, const ValueCount& b) {
  const double empty = std::abs(a.value - b.value) - 1;
  return std::min(empty, 3.0) * std::sqrt(static_cast<double>(a.count * b.count)) >= 5;
}

// The values that are left when some at the ends are held out as codes.
class OtherValues {
 public:
  // Of ascending values, at least one.
  explicit OtherValues(const std::vector<double>& sorted)
      : piles_(value_counts(sorted)),
        count_(sorted.size()),
        spread_(sorted_quantile(sorted, 0.75) - sorted_quantile(sorted, 0.25)),
        step_((sorted_quantile(sorted, 0.95) - sorted_quantile(sorted, 0.05)) /
              static_cast<double>(piles_.size())) {}

  // `family` is at one end, and in order from the values outwards.
  bool stand_apart_from(const std::vector<ValueCount>& family) const {
    const ValueCount& nearest = family.front();
    const ValueCount& edge = nearest.value < piles_[0].value ? piles_.front() : piles_.back();
    const double gap = std::abs(nearest.value - edge.value);
    if (nearest.value == 0) {
      return piles_.size() >= 10 && gap > spread_ && gap > 4 * step_ && gap > edge.value / 2;
    }
    if (piles_.size() < 2) return false;
    if (nearest.value < 0 && edge.value >= 0) return are_negatives_foreign(family);
    // Small negative numbers among other negative ones are nothing special.
    if (nearest.value < 0 && family.back().value > -9) return false;
    const bool is_far = gap > 2 * spread_ && gap > 3 * std::max(step_, 1.0);
    if (nearest.value < 0 || family.back().value > 9) return is_far;
    if (family.back().value == 7 || (family.size() > 1 && cells_in(family) > count_)) return false;
    // A lone 8 just past the other values is as likely to mean "8 or more".
    if (nearest.value == 8 && family.size() == 1 && gap < 3) return false;
    return is_far || (is_scale() && is_hole_between(edge, nearest));
  }

 private:
  // Every whole number from 0 or 1 up, as the answers to a question are.
  bool is_scale() const {
    for (size_t i = 0; i < piles_.size(); ++i) {
      if (piles_[i].value != piles_[0].value + static_cast<double>(i)) return false;
    }
    return piles_[0].value == 0 || piles_[0].value == 1;
  }

  // Nothing else is negative. Then these are codes, unless they carry the others on below zero.
  bool are_negatives_foreign(const std::vector<ValueCount>& family) const {
    const auto is_fraction = [](const ValueCount& pile) {
      return pile.value != std::floor(pile.value);
    };
    const size_t fractions = count_if(piles_, is_fraction);
    if (piles_.size() >= 10 && 2 * fractions >= piles_.size()) return true;
    const ValueCount& edge = piles_.front();
    const size_t near = std::min<size_t>(3, piles_.size() / 2);
    const double spacing =
        std::max(1.0, (piles_[near].value - edge.value) / static_cast<double>(near));
    const double empty = (edge.value - family[0].value) / spacing - 1;
    const double height =
        static_cast<double>(cells_in(family)) / static_cast<double>(family.size());
    if (empty > 1 && height > 1 && empty * height >= 5) return true;
    // Whole numbers that skip the same gaps all the way, such as -1, 1 and 3, leave no hole.
    if (piles_[1].value - edge.value > 1) return false;
    for (size_t i = 0; i < family.size(); ++i) {
      const bool is_pile = family[i].count >= fewest_coded_cells;
      if (is_pile && is_hole_between(i == 0 ? edge : family[i - 1], family[i])) return true;
    }
    return is_shelf(family);
  }

  // A tail falls away by degrees. Codes are a level shelf that ends at once.
  bool is_shelf(const std::vector<ValueCount>& family) const {
    const size_t zeros = piles_.front().count;
    const size_t first = family.front().count;
    const size_t last = family.back().count;
    const bool is_step = zeros >= 4 * (first + 5) || first >= 4 * (zeros + 3);
    if (family.size() == 1) return is_step && piles_.size() >= 20;
    const auto towers = [first](const ValueCount& pile) { return pile.count >= 5 * first; };
    if (is_step) return 2 * last >= first;
    // Or the values have already fallen to this height at 0, and stop falling.
    return last >= 5 && last + 1 >= first && zeros < 2 * first && piles_.size() < 20 &&
           any_of(piles_, towers);
  }

  std::vector<ValueCount> piles_;
  size_t count_;
  double spread_;
  double step_;
};

// The piles at one end that could be codes, from the outermost inwards.
template <class Iterator, class Suits>
std::vector<ValueCount> outer_piles(Iterator pile, Iterator end, const Suits& suits) {
  return {pile,
          std::find_if_not(pile, end, [&](const ValueCount& one) { return suits(one.value); })};
}

// The largest family of `outer` that stands apart from the rest of `sorted`, which loses it.
std::vector<ValueCount> take_family(std::vector<ValueCount> outer, bool is_low,
                                    std::vector<double>& sorted) {
  for (; cells_in(outer) >= fewest_coded_cells; outer.pop_back()) {
    if (cells_in(outer) + fewest_other_cells > sorted.size()) continue;
    const auto coded = static_cast<ptrdiff_t>(cells_in(outer));
    std::vector<double> rest(sorted.begin() + (is_low ? coded : 0),
                             sorted.end() - (is_low ? 0 : coded));
    if (!OtherValues(rest).stand_apart_from({outer.rbegin(), outer.rend()})) continue;
    sorted = std::move(rest);
    return outer;
  }
  return {};
}

}  // namespace

Sentinels find_sentinels(const Numbers& numbers, double high) {
  const auto is_low_code = [](double value) { return value < 0 && is_usual_code(value); };
  const auto is_high_code = [](double value) { return value > 0 && is_usual_code(value); };
  const bool has_code = is_low_code(numbers.least) || is_high_code(numbers.greatest);
  if (!has_code && !(numbers.least == 0 && zero_could_be_apart(numbers, high))) return {};

  std::vector<double> sorted = numbers.values;
  sort_values(sorted);
  const std::vector<ValueCount> piles = value_counts(sorted);
  const std::vector<ValueCount> highest = outer_piles(piles.rbegin(), piles.rend(), is_high_code);
  std::vector<ValueCount> codes =
      take_family(outer_piles(piles.begin(), piles.end(), is_low_code), true, sorted);
  for (const ValueCount& pile : take_family(highest, false, sorted)) codes.push_back(pile);
  if (sorted.front() == 0 && zero_could_be_apart(numbers, high)) {
    const auto zeros = static_cast<size_t>(std::count(sorted.begin(), sorted.end(), 0.0));
    for (const ValueCount& pile : take_family({{0, zeros}}, true, sorted)) codes.push_back(pile);
  }

  Sentinels found{mapped(codes, &ValueCount::value), cells_in(codes)};
  std::sort(found.codes.begin(), found.codes.end());
  return found;
}

}  // namespace odx
