#include "cbr/fences.hpp"

#include <algorithm>
#include <utility>

#include "base/quantiles.hpp"

namespace odx {
namespace {

// A hair over each factor, so that no decimal value lies right on a limit.
constexpr double gross_step = 2.5 * (1 + 1e-9);
constexpr double remote_step = 1.5 * (1 + 1e-9);

// The largest of `distances` that the bulk of them reaches by steps of at most a factor `step`, and
// at least `least`. A long tail is followed to its end, while a few wild values are left out.
double chain_end(std::vector<double> distances, double least, double step) {
  if (distances.empty()) return least;
  constexpr double bulk = 0.7;
  const auto start =
      distances.begin() + static_cast<ptrdiff_t>(bulk * static_cast<double>(distances.size() - 1));
  std::nth_element(distances.begin(), start, distances.end());
  double end = std::max(least, *start);
  for (auto rest = start;;) {
    const double reach = step * end;
    const auto beyond = std::partition(rest, distances.end(), [&](double d) { return d <= reach; });
    if (beyond == rest) return end;
    end = std::max(end, *std::max_element(rest, beyond));
    rest = beyond;
  }
}

// One side of a column's values, as distances from their median.
struct Tail {
  double end;  // of the chain
  double fence;
};

// Enough values can show that a tail is short, and then the fence stands closer to its end.
Tail tail_of(std::vector<double> distances, double spread) {
  constexpr size_t enough = 100;
  const double end = chain_end(distances, spread, gross_step);
  if (distances.size() < enough) return {end, gross_step * end};
  const double tail = end - quantile(distances, 0.9);
  const double close = std::max({end + 1.5 * tail, 1.6 * end, 4 * spread}) * (1 + 1e-9);
  return {end, std::min(close, gross_step * end)};
}

struct Tails {
  double median;
  Tail below;
  Tail above;
};

// Each side starts from a reach of `spread`.
Tails tails_of(std::vector<double> values, double spread) {
  const double median = quantile(values, 0.5);
  std::vector<double> below;
  std::vector<double> above;
  for (const double value : values) {
    if (value != median) (value < median ? below : above).push_back(std::abs(value - median));
  }
  return {median, tail_of(std::move(below), spread), tail_of(std::move(above), spread)};
}

// A class's fence as a distance from the median of all the cases, which its own lies `shift` past.
// Only a class that reaches further than all the cases do has a fence of its own.
double class_fence(const Tail& own, double shift, const Tail& all) {
  return shift + own.end > all.end * (1 + 1e-9) ? shift + own.fence : all.fence;
}

}  // namespace

double remote_distance(std::vector<double> distances) {
  if (distances.empty()) return 0;
  const double usual = quantile(distances, 0.9);
  return remote_step * chain_end(std::move(distances), 1.25 * usual, remote_step);
}

Fences::Fences(const Precedents& precedents, const Context& context)
    : low_(precedents.class_count() + 1, precedents.width(), -HUGE_VAL),
      high_(precedents.class_count() + 1, precedents.width(), HUGE_VAL) {
  const size_t all = precedents.class_count();
  parallel_for(context, "fencing columns", precedents.width(), 1, [&](size_t j, size_t, size_t) {
    if (precedents.scale(j).categorical) return;
    std::vector<std::vector<double>> values(all + 1);
    for (size_t i = 0; i < precedents.size(); ++i) {
      const double value = precedents.values()[i][j];
      if (is_missing(value)) continue;
      values[precedents.classes()[i]].push_back(value);
      values[all].push_back(value);
    }
    // A constant column has no scale by which a value could be far out.
    if (flag_step(values[all]) == 0) return;
    const double spread = precedents.scale(j).spread;
    const Tails whole = tails_of(std::move(values[all]), spread);
    for (size_t c = 0; c <= all; ++c) {
      const Tails own =
          c == all || values[c].empty() ? whole : tails_of(std::move(values[c]), spread);
      const double shift = own.median - whole.median;
      low_[c][j] = whole.median - class_fence(own.below, -shift, whole.below);
      high_[c][j] = whole.median + class_fence(own.above, shift, whole.above);
    }
  });
}

bool Fences::is_gross(size_t feature, double value, size_t outcome) const {
  const auto is_outside = [&](size_t c) {
    return value < low_[c][feature] || value > high_[c][feature];
  };
  return is_outside(low_.rows() - 1) && is_outside(outcome);
}

int32_t Fences::gross_feature(const Precedents& precedents, const double* row,
                              size_t outcome) const {
  for (const uint32_t j : precedents.named_order()) {
    if (is_gross(j, row[j], outcome)) return static_cast<int32_t>(j);
  }
  return -1;
}

bool Fences::suits(const Precedents& precedents) const {
  const auto fits = [&](const Matrix& side) {
    return side.rows() == precedents.class_count() + 1 && side.columns() == precedents.width();
  };
  return fits(low_) && fits(high_);
}

}  // namespace odx
