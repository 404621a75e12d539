#include "base/quantiles.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/double_pair.hpp"
#include "base/matrix.hpp"

namespace odx {
namespace {

// Has no branch on the values, which a processor could not predict.
template <class GoesFirst>
double* partition_blind(double* begin, const double* end, const GoesFirst& goes_first) {
  double* split = begin;
#pragma GCC unroll 4
  for (double* next = begin; next != end; ++next) {
    const double value = *next;
    *next = *split;
    *split = value;
    split += goes_first(value);
  }
  return split;
}

double middle_of_three(const double* begin, const double* end) {
  const double a = begin[(end - begin) / 4];
  const double b = begin[(end - begin) / 2];
  const double c = end[-1 - (end - begin) / 4];
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

struct Pivot {
  double value;
  bool repeats;
};

// Aims a little inside the wanted place, so that the part that holds it is the small one. In a
// short range that is not worth sorting the probes.
Pivot pivot_near(const double* place, const double* begin, const double* end) {
  constexpr ptrdiff_t probes = 9;
  const ptrdiff_t size = end - begin;
  if (size < 500) return {middle_of_three(begin, end), false};
  std::array<double, probes> probe{};
  for (ptrdiff_t i = 0; i < probes; ++i) probe[i] = begin[(2 * i + 1) * size / (2 * probes)];
  std::sort(probe.begin(), probe.end());
  const ptrdiff_t aim = (place - begin) * (probes - 2) / size + 1;
  return {probe[aim], probe[aim + 1] == probe[aim]};
}

// Puts the right value in each of the places from `first` to `last`, which ascend.
void settle_places(double* begin, double* end, double* const* first, double* const* last,
                   int patience) {
  while (first != last) {
    if (end - begin <= 3 || patience-- == 0) return std::sort(begin, end);
    const Pivot chosen = pivot_near(first[(last - first) / 2], begin, end);
    const double pivot = chosen.value;
    double* lower_end = partition_blind(begin, end, [pivot](double x) { return x < pivot; });
    double* const* upper = std::lower_bound(first, last, lower_end);
    settle_places(begin, lower_end, first, upper, patience);
    const bool repeats = lower_end == begin || chosen.repeats;
    begin = upper != last && repeats
                ? partition_blind(lower_end, end, [pivot](double x) { return x == pivot; })
                : lower_end;
    first = std::lower_bound(upper, last, begin);
  }
}

// Even steps over most of the values, or nothing if too many are tied for that to part them.
struct Bins {
  double low;
  double per_unit;
  double last;

  static std::optional<Bins> over(const std::vector<double>& values) {
    std::array<double, 12> probe{};
    for (size_t i = 0; i < probe.size(); ++i)
      probe[i] = values[(2 * i + 1) * values.size() / (2 * probe.size())];
    std::sort(probe.begin(), probe.end());
    for (size_t i = 3; i < probe.size(); ++i) {
      if (probe[i] == probe[i - 3]) return std::nullopt;
    }
    const double width = probe[probe.size() - 2] - probe[1];
    const auto count = static_cast<double>(std::min<size_t>(values.size() / 8, 4096));
    const Bins bins{probe[1] - width, count / (3 * width), count - 1};
    if (!std::isfinite(bins.low) || !std::isnormal(bins.per_unit)) return std::nullopt;
    return bins;
  }
  uint16_t of(double value) const {
    return static_cast<uint16_t>(std::min(std::max((value - low) * per_unit, 0.0), last));
  }
};

// The values in the bins that hold the given ranks, which ascend and become ranks among those.
std::vector<double> values_near(const std::vector<double>& values, const Bins bins,
                                std::vector<size_t>& ranks) {
  Array<uint16_t> bin_of(values.size());
  std::vector<uint32_t> counts(static_cast<size_t>(bins.last) + 1);
  for (size_t i = 0; i < values.size(); ++i) ++counts[bin_of[i] = bins.of(values[i])];
  size_t passed = 0;
  size_t kept = 0;
  auto rank = ranks.begin();
  for (uint32_t& count : counts) {
    const bool is_wanted = rank != ranks.end() && *rank < passed + count;
    for (; rank != ranks.end() && *rank < passed + count; ++rank) *rank -= passed - kept;
    passed += count;
    kept += is_wanted ? count : 0;
    count = is_wanted ? 1 : 0;
  }
  std::vector<double> near(kept + 1);
  double* next = near.data();
#pragma GCC unroll 4
  for (size_t i = 0; i < values.size(); ++i) {
    *next = values[i];
    next += counts[bin_of[i]];
  }
  near.pop_back();
  return near;
}

// The values that have the given ranks, which ascend.
std::vector<double> order_statistics(std::vector<double>& values, std::vector<size_t> ranks) {
  // Counting the values into bins costs about as much as finding two quantiles without.
  const bool are_many = ranks.size() > 4 && values.size() >= 512 && values.size() <= UINT32_MAX;
  const std::optional<Bins> bins = are_many ? Bins::over(values) : std::nullopt;
  std::vector<double> near = bins ? values_near(values, *bins, ranks) : std::vector<double>();
  std::vector<double>& pool = bins ? near : values;
  const std::vector<double*> places = mapped(ranks, [&](size_t rank) { return &pool[rank]; });
  constexpr int patience = 96;  // rounds before input that defeats the pivots goes to std::sort
  settle_places(pool.data(), pool.data() + pool.size(), places.data(),
                places.data() + places.size(), patience);
  return mapped(ranks, [&](size_t rank) { return pool[rank]; });
}

// Of `count` values, whose order statistics `ranked` gives.
template <class Ranked>
double interpolated(size_t count, double probability, const Ranked& ranked) {
  if (count == 0) return missing_real;
  const double place = probability * static_cast<double>(count - 1);
  const auto below = static_cast<size_t>(place);
  const double part = place - static_cast<double>(below);
  return part == 0 ? ranked(below) : ranked(below) + part * (ranked(below + 1) - ranked(below));
}

// An insertion sort with no branch on the values.
void sort_few(double* begin, const double* end) {
  for (double* next = begin; next != end; ++next) {
    double carried = *next;
    for (double* place = begin; place != next; ++place) {
      const double held = *place;
      *place = std::min(held, carried);
      carried = std::max(carried, held);
    }
    *next = carried;
  }
}

void sort_range(double* begin, double* end, int patience) {
  constexpr ptrdiff_t short_range = 16;
  while (end - begin > short_range && patience-- > 0) {
    const double pivot = middle_of_three(begin, end);
    double* split = partition_blind(begin, end, [pivot](double x) { return x < pivot; });
    sort_range(begin, split, patience);
    begin = split > begin ? split
                          : partition_blind(begin, end, [pivot](double x) { return x == pivot; });
  }
  if (end - begin > short_range) return std::sort(begin, end);
  sort_few(begin, end);
}

}  // namespace

double sorted_quantile(const std::vector<double>& sorted, double probability) {
  return interpolated(sorted.size(), probability, [&](size_t rank) { return sorted[rank]; });
}

std::vector<double> quantiles(std::vector<double>& values,
                              const std::vector<double>& probabilities) {
  std::vector<size_t> ranks;
  ranks.reserve(2 * probabilities.size());
  for (const double probability : probabilities) {
    if (values.empty()) break;
    const double place = probability * static_cast<double>(values.size() - 1);
    ranks.push_back(static_cast<size_t>(place));
    ranks.push_back(static_cast<size_t>(std::ceil(place)));
  }
  std::sort(ranks.begin(), ranks.end());
  const std::vector<double> found = order_statistics(values, ranks);
  const auto ranked = [&](size_t rank) {
    return found[std::lower_bound(ranks.begin(), ranks.end(), rank) - ranks.begin()];
  };
  return mapped(probabilities, [&](double probability) {
    return interpolated(values.size(), probability, ranked);
  });
}

double quantile(std::vector<double>& values, double probability) {
  return quantiles(values, {probability}).front();
}

void sort_values(std::vector<double>& values) {
  constexpr int patience = 96;
  sort_range(values.data(), values.data() + values.size(), patience);
}

std::vector<ValueCount> value_counts(std::vector<double> values) {
  if (!std::is_sorted(values.begin(), values.end())) sort_values(values);
  size_t distinct = values.empty() ? 0 : 1;
  for (size_t i = 1; i < values.size(); ++i) distinct += values[i] != values[i - 1] ? 1 : 0;
  std::vector<ValueCount> counts(distinct);
  for (size_t i = 0, at = 0; i < values.size(); ++i) {
    at += i > 0 && values[i] != values[i - 1] ? 1 : 0;
    counts[at] = {values[i], counts[at].count + 1};
  }
  return counts;
}

double median_gap(const std::vector<ValueCount>& counts, size_t begin, size_t end) {
  std::vector<double> gaps;
  for (size_t i = begin + 1; i < end; ++i) gaps.push_back(counts[i].value - counts[i - 1].value);
  return gaps.empty() ? 0 : quantile(gaps, 0.5);
}

std::pair<double, double> least_and_greatest(const std::vector<double>& values) {
  DoublePair least = pair_of(values.front());
  DoublePair greatest = least;
  size_t i = 0;
  for (; i + 4 <= values.size(); i += 4) {
    const DoublePair a = load_pair(&values[i]);
    const DoublePair b = load_pair(&values[i + 2]);
    least = pair_min(least, pair_min(a, b));
    greatest = pair_max(greatest, pair_max(a, b));
  }
  for (; i < values.size(); ++i) {
    least = pair_min(least, pair_of(values[i]));
    greatest = pair_max(greatest, pair_of(values[i]));
  }
  return {std::min(least[0], least[1]), std::max(greatest[0], greatest[1])};
}

std::optional<double> flag_step(const std::vector<double>& values) {
  const auto other = std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>());
  if (other == values.end()) return 0;
  const DoublePair one = pair_of(other[0]);
  const DoublePair two = pair_of(other[1]);
  const auto is_third = [other](double x) { return x != other[0] && x != other[1]; };
  // Most columns show a third value at once. The others take a pass with no branch on the values.
  if (std::any_of(other, other + std::min<ptrdiff_t>(values.end() - other, 8), is_third)) return {};
  IntegerPair thirds{};
  for_each_pair(values, other[0],
                [&](DoublePair pair) { thirds |= (pair != one) & (pair != two); });
  if ((thirds[0] | thirds[1]) != 0) return {};
  return std::abs(other[1] - other[0]);
}

}  // namespace odx
