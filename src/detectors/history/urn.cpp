#include "detectors/history/urn.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace odx {
namespace {

// Counts and shares, with the commonest state last.
using Pattern = std::vector<std::pair<double, double>>;

// The log of start × (start + 1) × ..., with `count` factors. Stirling's series serves for many.
double log_rising(double start, double count) {
  constexpr int most_multiplied = 12;
  double product = 1;
  int done = 0;
  for (; done < count && done < most_multiplied; ++done) product *= start + done;
  if (done >= count) return std::log(product);
  const auto log_gamma = [](double x) { return (x - 0.5) * std::log(x) - x + 1 / (12 * x); };
  return std::log(product) + log_gamma(start + count) - log_gamma(start + done);
}

// The shares of a column that may be wrong, taken as equally likely.
constexpr std::array error_rates{0.0003, 0.003, 0.03};
using ByErrorRate = std::array<double, error_rates.size()>;

// Either all the results are true, or the patient has one state and the others are errors.
ByErrorRate log_chances(const Pattern& pattern, double concentration) {
  double total = 0;
  double all_true = 0;
  double misfiled = 0;
  for (const auto& [count, share] : pattern) {
    total += count;
    all_true += log_rising(concentration * share, count);
    misfiled += count * std::log(share);
  }
  all_true -= log_rising(concentration, total);
  const auto [usual, share] = pattern.back();
  const double steady = log_rising(concentration * share, usual) -
                        log_rising(concentration, usual) + misfiled - usual * std::log(share);
  ByErrorRate chances{};
  for (size_t k = 0; k < chances.size(); ++k) {
    const double rate = error_rates[k];
    // Another patient's state may happen to be the same.
    const double unchanged = std::log1p(-rate * (1 - share));
    const double first = all_true + total * unchanged;
    const double second = steady + usual * unchanged + (total - usual) * std::log(rate);
    chances[k] = usual == total
                     ? first
                     : std::max(first, second) + std::log1p(std::exp(-std::abs(first - second)));
  }
  return chances;
}

// That a state which is drawn afresh differs from the patient's.
double chance_of_another(const std::vector<std::vector<StateCount>>& patients) {
  double sum = 0;
  double count = 0;
  for (const std::vector<StateCount>& states : patients) {
    for (const StateCount& state : states) {
      sum += state.count * (1 - state.share);
      count += state.count;
    }
  }
  return sum / count;
}

}  // namespace

// By the posterior mean of the chance that a second result is drawn afresh, under a prior that is
// flat in the log of the concentration.
Urn Urn::fit(const std::vector<std::vector<StateCount>>& patients) {
  std::map<Pattern, double> patterns;
  for (const std::vector<StateCount>& states : patients) {
    Pattern pattern;
    for (const StateCount& state : states) pattern.emplace_back(state.count, state.share);
    std::sort(pattern.begin(), pattern.end());
    if (pattern.size() > 1 || (!pattern.empty() && pattern[0].first > 1)) ++patterns[pattern];
  }
  constexpr int lowest_power = -14;
  constexpr int highest_power = 8;
  std::vector<std::pair<double, double>> fits;  // a log likelihood, and its concentration
  for (int power = lowest_power; power <= highest_power; ++power) {
    const double concentration = std::ldexp(1.0, power);
    ByErrorRate sums{};
    for (const auto& [pattern, count] : patterns) {
      const ByErrorRate chances = log_chances(pattern, concentration);
      for (size_t k = 0; k < sums.size(); ++k) sums[k] += count * chances[k];
    }
    for (const double sum : sums) fits.emplace_back(sum, concentration);
  }
  const double best = std::max_element(fits.begin(), fits.end())->first;
  double afresh = 0;
  double repeated = 0;
  for (const auto& [fit, concentration] : fits) {
    const double weight = std::exp(fit - best) / (1 + concentration);
    afresh += weight * concentration;
    repeated += weight;
  }
  constexpr double rarest_change = 0.01;
  return {afresh / repeated,
          afresh / (afresh + repeated) * chance_of_another(patients) < rarest_change};
}

}  // namespace odx
