#include "base/quantiles.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/matrix.hpp"

namespace odx {
namespace {

// Has no branch on the values, which a processor could not predict.
template <class GoesFirst>
double* partition_blind(double* begin, const double* end, const GoesFirst& goes_first) {
  double* split = begin;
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

void settle_places(std::vector<double>& values, const std::vector<double*>& places) {
  constexpr int patience = 96;  // rounds before input that defeats the pivots goes to std::sort
  settle_places(values.data(), values.data() + values.size(), places.data(),
                places.data() + places.size(), patience);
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
  std::sort(begin, end);
}

}  // namespace

double sorted_quantile(const std::vector<double>& sorted, double probability) {
  if (sorted.empty()) return missing_real;
  const double place = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(place);
  const double part = place - static_cast<double>(below);
  return part == 0 ? sorted[below] : sorted[below] + part * (sorted[below + 1] - sorted[below]);
}

std::vector<double> quantiles(std::vector<double>& values,
                              const std::vector<double>& probabilities) {
  std::vector<double*> places;
  for (const double probability : probabilities) {
    if (values.empty()) break;
    const double place = probability * static_cast<double>(values.size() - 1);
    places.push_back(&values[static_cast<size_t>(place)]);
    places.push_back(&values[static_cast<size_t>(std::ceil(place))]);
  }
  std::sort(places.begin(), places.end());
  settle_places(values, places);
  std::vector<double> found = probabilities;
  for (double& one : found) one = sorted_quantile(values, one);
  return found;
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
  std::vector<ValueCount> counts;
  for (const double value : values) {
    if (counts.empty() || counts.back().value != value) counts.push_back({value, 0});
    ++counts.back().count;
  }
  return counts;
}

double median_gap(const std::vector<ValueCount>& counts, size_t begin, size_t end) {
  std::vector<double> gaps;
  for (size_t i = begin + 1; i < end; ++i) gaps.push_back(counts[i].value - counts[i - 1].value);
  return gaps.empty() ? 0 : quantile(gaps, 0.5);
}

std::optional<double> flag_step(const std::vector<double>& values) {
  const auto other = std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>());
  if (other == values.end()) return 0;
  if (any_of(values, [other](double x) { return x != other[0] && x != other[1]; })) return {};
  return std::abs(other[1] - other[0]);
}

}  // namespace odx
