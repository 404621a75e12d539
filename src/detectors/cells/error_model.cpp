#include "detectors/cells/error_model.hpp"

#include <array>
#include <string>

#include "base/error.hpp"

namespace odx {
namespace {

// The shares of the kinds are a prior, and rough: decimal slips 0.2, other units 0.15, codes 0.15,
// digits 0.1, and stray values 0.4.
struct Factor {
  Slip slip;
  double size;
  double share;  // for each of the two directions
};
constexpr std::array<Factor, 11> factors = {{
    {Slip::decimal, 10, 0.085},
    {Slip::decimal, 100, 0.01},
    {Slip::decimal, 1000, 0.004},
    {Slip::decimal, 10000, 0.001},
    {Slip::unit, 2.20462, 0.02},  // pounds
    {Slip::unit, 2.54, 0.015},    // inches
    {Slip::unit, 4.008, 0.005},   // calcium
    {Slip::unit, 18.016, 0.015},  // glucose, and nearly bilirubin
    {Slip::unit, 38.67, 0.005},   // cholesterol
    {Slip::unit, 59.48, 0.005},   // urate
    {Slip::unit, 88.4, 0.01},     // creatinine and triglycerides
}};
constexpr double digit_share = 0.1;

bool is_usual_code(double value) {
  return value == 0 || value == -1 || value == 99 || value == 999 || value == 9999;
}

// The share of all errors that are this code for a missing value.
double code_share(double value) {
  if (is_usual_code(value)) return value == 0 ? 0.05 : 0.02;
  if (value != std::floor(value)) return 0;
  for (const double ones :
       {1.0, 11.0, 111.0, 1111.0, 11111.0, 111111.0, 1111111.0, 11111111.0, 111111111.0}) {
    const double size = std::abs(value);
    if (size == 9 * ones && value != 9) return 0.005;
    if (ones > 1 && (size == 7 * ones || size == 8 * ones || size == 9 * ones - 1)) return 0.002;
    if (ones > 111 && size < 10 * ones && std::fmod(size, ones) == 0) return 0.001;
  }
  return 0;
}

double code_density(double value, const Scaled& scaled, const NumberScale& scale) {
  // Codes are chosen to lie away from the middle of a column.
  if (std::abs(scaled.z) < 1) return 0;
  return code_share(value) / std::max(scale.grid_width(scaled), 1e-3);
}

// The factors in both directions, a lane each. A spare lane has no share.
constexpr size_t factor_vectors = (2 * factors.size() + lane_count - 1) / lane_count;
using ByFactor = std::array<Lanes, factor_vectors>;
struct Undoings {
  ByFactor undo{};
  ByFactor share{};
};
const Undoings undoings = [] {
  Undoings all;
  for (size_t at = 0; at < factor_vectors * lane_count; ++at) {
    const Factor factor = at / 2 < factors.size() ? factors[at / 2] : Factor{Slip::stray, 1, 0};
    all.undo[at / lane_count].set(at % lane_count, at % 2 == 0 ? 1 / factor.size : factor.size);
    all.share[at / lane_count].set(at % lane_count, factor.share);
  }
  return all;
}();

// The density of each factor that `value`, which is not 0, may be off by.
ODX_LANEWISE ByFactor factor_densities(double value, const Scaled& scaled, const NumberScale& scale,
                                       const Prediction& prediction) {
  ByFactor truths;
  ByFactor slopes;
#pragma GCC unroll 3
  for (size_t v = 0; v < factor_vectors; ++v)
    scale.at(value * undoings.undo[v], truths[v], slopes[v]);
  ByFactor densities = prediction.densities_at(truths);
#pragma GCC unroll 3
  for (size_t v = 0; v < factor_vectors; ++v) {
    const Lanes stretch = undoings.undo[v] * slopes[v] * (1 / scaled.slope);
    densities[v] *= undoings.share[v] * lesser(stretch, every_lane(1e100));
  }
  return densities;
}

// What was meant if two digits were swapped, or one was struck twice.
std::vector<double> retypings(double value) {
  const std::string typed = exact_text(value);
  constexpr size_t longest_typed = 8;
  std::vector<double> meant;
  if (typed.size() > longest_typed || typed.find('e') != std::string::npos) return meant;
  const size_t point = std::min(typed.find('.'), typed.size());
  std::string digits;
  std::copy_if(typed.begin(), typed.end(), std::back_inserter(digits),
               [](char c) { return c >= '0' && c <= '9'; });
  const size_t decimals = typed.size() - std::min(point + 1, typed.size());
  const double unit = std::copysign(std::pow(10.0, decimals), value);
  for (size_t i = 0; i + 1 < digits.size(); ++i) {
    std::string other = digits;
    if (digits[i] != digits[i + 1]) {
      std::swap(other[i], other[i + 1]);
    } else if (i + 1 + decimals < digits.size()) {
      other.erase(i, 1);
    } else {
      continue;
    }
    meant.push_back(std::stoi(other) / unit);
  }
  return meant;
}

}  // namespace

double error_density(double value, const Scaled& scaled, const NumberScale& scale,
                     const Prediction& prediction) {
  // The rarer codes, such as -9 and 77, are as often true values. They only name a kind.
  double density =
      stray_density(scaled.z) + (is_usual_code(value) ? code_density(value, scaled, scale) : 0);
  if (value == 0) return density;
  with_wide_vectors([&] {
    Lanes sum{};
    for (const Lanes& some : factor_densities(value, scaled, scale, prediction)) sum += some;
    density += lane_sum(sum);
  });
  return density;
}

Diagnosis diagnose(double value, const NumberScale& scale, const Prediction& prediction) {
  const Scaled scaled = scale.at(value);
  std::array<double, 5> by_slip{stray_density(scaled.z), 0, 0, 0,
                                code_density(value, scaled, scale)};
  Diagnosis best;
  double best_density = 0;
  const auto consider = [&](Slip slip, double truth, double density) {
    // A slip of the keys leaves the digits as they were, so its true value has the column's
    // decimals.
    const double recorded = scale.rounded(truth);
    if (std::abs(recorded - truth) <= 1e-9 * std::abs(truth) || slip == Slip::unit) {
      truth = recorded;
      // A point slipped to the right leaves a multiple of ten steps, which is one value in ten.
      if (slip == Slip::decimal && std::abs(truth) < std::abs(value)) density *= 10;
    } else {
      density /= 50;
      truth = missing_real;
    }
    by_slip[static_cast<size_t>(slip)] += density;
    if (density <= best_density) return;
    best = {slip, true, truth};
    best_density = density;
  };
  const ByFactor densities = factor_densities(value, scaled, scale, prediction);
  for (size_t at = 0; at < 2 * factors.size() && value != 0; ++at) {
    consider(factors[at / 2].slip, value * undoings.undo[at / lane_count][at % lane_count],
             densities[at / lane_count][at % lane_count]);
  }
  const std::vector<double> meant = retypings(value);
  for (const double truth : meant) {
    const Scaled at = scale.at(truth);
    // A typist has about four such slips to choose from in a number.
    consider(Slip::digits, truth,
             digit_share / 4 * prediction.density(at.z) * std::min(at.slope / scaled.slope, 1e100));
  }
  double total = 0;
  for (const double density : by_slip) total += density;
  // Some unit or other comes near most values.
  if (best_density > (best.slip == Slip::unit ? 0.9 : 0.5) * total) return best;
  const auto likeliest = std::max_element(by_slip.begin() + 1, by_slip.end());
  return {static_cast<Slip>(*likeliest > 0 ? likeliest - by_slip.begin() : 0),
          *likeliest > total / 2 && likeliest != &by_slip[static_cast<size_t>(Slip::unit)]};
}

}  // namespace odx
