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

constexpr ptrdiff_t short_range = 12;

// An insertion sort, again with no branch on the values.
void sort_blind(double* begin, double* end) {
  if (end - begin > short_range) return std::sort(begin, end);
  for (double* next = begin; next != end; ++next) {
    double sinking = *next;
    for (double* at = next; at != begin; --at) {
      *at = std::max(sinking, at[-1]);
      sinking = std::min(at[-1], sinking);
    }
    *begin = sinking;
  }
}

// Puts the right value in each of the places from `first` to `last`, which ascend.
void settle_places(double* begin, double* end, double* const* first, double* const* last,
                   int patience) {
  constexpr ptrdiff_t probes = 9;
  while (first != last) {
    const ptrdiff_t size = end - begin;
    if (size <= short_range || patience-- == 0) return sort_blind(begin, end);
    std::array<double, probes> probe{};
    for (ptrdiff_t i = 0; i < probes; ++i) probe[i] = begin[(2 * i + 1) * size / (2 * probes)];
    sort_blind(probe.data(), probe.data() + probes);
    // Aim a little inside the wanted place, so that the part that holds it is the small one.
    const ptrdiff_t aim = (first[(last - first) / 2] - begin) * (probes - 2) / size + 1;
    const double pivot = probe[aim];
    double* lower_end = partition_blind(begin, end, [pivot](double x) { return x < pivot; });
    double* const* upper = std::lower_bound(first, last, lower_end);
    settle_places(begin, lower_end, first, upper, patience);
    const bool repeats = lower_end == begin || probe[aim + 1] == pivot;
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
  while (end - begin > short_range && patience-- > 0) {
    const double a = begin[(end - begin) / 4];
    const double b = begin[(end - begin) / 2];
    const double c = end[-1 - (end - begin) / 4];
    const double pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
    double* split = partition_blind(begin, end, [pivot](double x) { return x < pivot; });
    sort_range(begin, split, patience);
    begin = split > begin ? split
                          : partition_blind(begin, end, [pivot](double x) { return x == pivot; });
  }
  sort_blind(begin, end);
}

// Where a quantile lies among `count` sorted values.
double place_of(double probability, size_t count) {
  return probability * static_cast<double>(count - 1);
}

// `run` holds the sorted values from the place `first` on.
double value_at(double place, const std::vector<double>& run, size_t first) {
  const auto below = static_cast<size_t>(place);
  const double part = place - static_cast<double>(below);
  const double* at = &run[below - first];
  return part == 0 ? *at : *at + part * (at[1] - *at);
}

// After Floyd and Rivest: copies to `run` the values that a sample suggests may fill the places
// from `low` to `high`, and returns how many are below them. If the sample misled, `run` is empty
// and that is 0.
size_t bracket(const std::vector<double>& values, size_t low, size_t high,
               std::vector<double>& run) {
  const size_t count = values.size();
  const auto sampled = static_cast<size_t>(2 * std::sqrt(static_cast<double>(count)));
  std::vector<double> sample(sampled);
  for (size_t i = 0; i < sampled; ++i) sample[i] = values[(2 * i + 1) * count / (2 * sampled)];
  const auto end_near = [&](size_t place, double side) {
    const double expected = static_cast<double>(place * sampled) / static_cast<double>(count);
    const double spread =
        std::sqrt(expected * (1 - static_cast<double>(place) / static_cast<double>(count)));
    const double chosen = expected + side * (2.2 * spread + 1);
    if (chosen < 0 || chosen >= static_cast<double>(sampled)) return side * HUGE_VAL;
    double* at = &sample[static_cast<size_t>(chosen)];
    settle_places(sample, {at});
    return *at;
  };
  const double least = end_near(low, -1);
  const double most = end_near(high, 1);

  constexpr size_t block = 512;
  std::array<double, block> kept;
  size_t reaching = 0;
  for (size_t first = 0; first < count; first += block) {
    size_t size = 0;
    const size_t last = std::min(count, first + block);
#pragma GCC unroll 4
    for (size_t i = first; i < last; ++i) {
      const double value = values[i];
      const auto reaches = static_cast<size_t>(value >= least);
      kept[size] = value;
      reaching += reaches;
      size += reaches - static_cast<size_t>(value > most);
    }
    run.insert(run.end(), kept.data(), kept.data() + size);
  }
  const size_t below = count - reaching;
  if (below <= low && high < below + run.size()) return below;
  run.clear();
  return 0;
}

}  // namespace

double sorted_quantile(const std::vector<double>& sorted, double probability) {
  return sorted.empty() ? missing_real : value_at(place_of(probability, sorted.size()), sorted, 0);
}

std::vector<double> quantiles(std::vector<double>& values,
                              const std::vector<double>& probabilities) {
  std::vector<double> found(probabilities.size(), missing_real);
  if (values.empty() || found.empty()) return found;
  std::vector<size_t> ranks;
  for (const double probability : probabilities) {
    ranks.push_back(static_cast<size_t>(place_of(probability, values.size())));
    ranks.push_back(static_cast<size_t>(std::ceil(place_of(probability, values.size()))));
  }
  std::sort(ranks.begin(), ranks.end());

  std::vector<double> few;
  const bool are_close = values.size() >= 1024 && ranks.back() - ranks.front() < values.size() / 4;
  const size_t below = are_close ? bracket(values, ranks.front(), ranks.back(), few) : 0;
  std::vector<double>& run = few.empty() ? values : few;
  std::vector<double*> places(ranks.size());
  for (size_t i = 0; i < ranks.size(); ++i) places[i] = &run[ranks[i] - below];
  settle_places(run, places);
  for (size_t i = 0; i < found.size(); ++i) {
    found[i] = value_at(place_of(probabilities[i], values.size()), run, below);
  }
  return found;
}

double quantile(std::vector<double>& values, double probability) {
  return quantiles(values, {probability}).front();
}

void sort_values(std::vector<double>& values) {
  constexpr int patience = 96;
  sort_range(values.data(), values.data() + values.size(), patience);
}

}  // namespace odx
