#include "detectors/history/dynamics.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/quantiles.hpp"

namespace odx {
namespace {

// Half the mean square difference of a patient's values that lie about `gap` apart.
struct Bin {
  double gap;
  double semivariance;
  double weight;
  double unit = 0;  // in which its error counts
};

// The pairs of a bin share patients, so more of them than this add little.
constexpr double most_pairs_counted = 300;

double usual_gap_of(const std::vector<Point>& points) {
  std::vector<double> gaps;
  for (size_t i = 1; i < points.size(); ++i) {
    const double gap = points[i].line->time - points[i - 1].line->time;
    if (!points[i].is_first && gap > 0) gaps.push_back(gap);
  }
  return gaps.empty() ? missing_real : quantile(gaps, 0.5);
}

// One bin for each doubling of the gap, from values 1, 2, 4, ... places apart.
std::vector<Bin> variogram(const std::vector<Point>& points, double usual_gap) {
  constexpr int shortest = -6;
  constexpr int longest = 12;
  std::array<std::vector<double>, longest - shortest + 1> squares;
  std::array<double, longest - shortest + 1> gaps{};
  for (size_t i = 0, place = 0; i < points.size(); ++i) {
    place = points[i].is_first ? 0 : place + 1;
    // Far pairs are thinned, since a prediction rests on the near ones.
    for (size_t lag = 1; lag <= place && place % ((lag + 1) / 2) == 0; lag *= 2) {
      const Point& before = points[i - lag];
      if (are_simultaneous(*before.line, *points[i].line)) continue;
      const double gap = points[i].line->time - before.line->time;
      const double gaps_apart = is_missing(gap) ? 1 : gap / usual_gap;
      const auto bin = static_cast<size_t>(
          std::clamp(std::ilogb(gaps_apart * 1.4), shortest, longest) - shortest);
      squares[bin].push_back(std::pow(points[i].y - before.y, 2) / 2);
      gaps[bin] += gaps_apart;
    }
  }
  std::vector<Bin> bins;
  std::vector<double> pooled;
  double pooled_gap = 0;
  constexpr size_t fewest_pairs = 20;
  for (size_t bin = 0; bin < squares.size(); ++bin) {
    pooled.insert(pooled.end(), squares[bin].begin(), squares[bin].end());
    pooled_gap += gaps[bin];
    const bool is_only = bin + 1 == squares.size() && bins.empty() && !pooled.empty();
    if (pooled.size() < fewest_pairs && !is_only) continue;
    const auto count = static_cast<double>(pooled.size());
    bins.push_back({std::exchange(pooled_gap, 0) / count, winsorised_variance(pooled), count});
    pooled.clear();
  }
  return bins;
}

// Sets the variances, none negative, for the rates in `dynamics`. Returns the squared relative
// error.
double fit_variances(const std::vector<Bin>& bins, const Bin& sill, Dynamics& dynamics) {
  constexpr size_t parts = 3;
  std::array<std::array<double, parts>, parts> gram{};
  std::array<double, parts> moments{};
  double total = 0;
  const auto add = [&](const Bin& bin, const std::array<double, parts>& shares) {
    const double weight = std::min(bin.weight, most_pairs_counted) / (bin.unit * bin.unit);
    for (size_t a = 0; a < parts; ++a) {
      moments[a] += weight * shares[a] * bin.semivariance;
      for (size_t b = 0; b < parts; ++b) {
        gram[a][b] += weight * shares[a] * shares[b];
      }
    }
    total += weight * bin.semivariance * bin.semivariance;
  };
  add(sill, {1, 1, 1});
  for (const Bin& bin : bins) {
    add(bin, {1, -std::expm1(-dynamics.slow_rate * bin.gap),
              -std::expm1(-dynamics.fast_rate * bin.gap)});
  }
  std::array<double, parts> sizes{};
  for (int round = 0; round < 40; ++round) {
    for (size_t a = 0; a < parts; ++a) {
      double excess = moments[a];
      for (size_t b = 0; b < parts; ++b) excess -= gram[a][b] * sizes[b];
      sizes[a] = std::max(0.0, sizes[a] + excess / gram[a][a]);
    }
  }
  dynamics.noise = sizes[0];
  dynamics.slow = sizes[1];
  dynamics.fast = sizes[2];
  for (size_t a = 0; a < parts; ++a) {
    total -= 2 * sizes[a] * moments[a];
    for (size_t b = 0; b < parts; ++b) total += sizes[a] * gram[a][b] * sizes[b];
  }
  return total;
}

}  // namespace

double Dynamics::semivariance(double gap) const {
  if (is_missing(gap)) gap = usual_gap;
  return noise - slow * std::expm1(-slow_rate * gap) - fast * std::expm1(-fast_rate * gap);
}

Dynamics Dynamics::fit(const std::vector<Point>& points) {
  std::vector<double> squares;
  double patients = 0;
  for (const Point& point : points) {
    squares.push_back(point.y * point.y);
    patients += point.is_first ? 1 : 0;
  }
  const double variance = winsorised_variance(squares);
  const Bin sill{HUGE_VAL, variance, patients, variance};
  const double usual_gap = usual_gap_of(points);
  std::vector<Bin> bins = variogram(points, usual_gap);
  double pairs = 0;
  for (const Bin& bin : bins) pairs += bin.weight;
  // Two imagined pairs say that half the variance lies between patients, as it does for most tests.
  constexpr double imagined = 2;
  if (bins.empty()) bins.push_back({1, 0, 0});
  const double imagined_share = imagined / (pairs + imagined);
  for (Bin& bin : bins) {
    bin.semivariance +=
        imagined_share * imagined_share * (sill.semivariance / 2 - bin.semivariance);
  }

  // Short gaps are full of copied values, which must not pass for great precision. So the noise is
  // at least a twentieth of the semivariance across a usual gap.
  const auto usual =
      std::find_if(bins.begin(), bins.end() - 1, [](auto& bin) { return bin.gap > 0.7; });
  const double least = usual->semivariance / 20;
  for (Bin& bin : bins) bin.unit = std::max(bin.semivariance, 2 * least);

  Dynamics best;
  best.noise = bins[0].semivariance;
  best.slow = std::max(0.0, sill.semivariance - best.noise);
  best.usual_gap = is_missing(usual_gap) ? 1 : usual_gap;
  if (bins.size() == 1) return best;
  // In units of the usual gap. A faster part could not be told from noise.
  constexpr std::array<double, 9> rates = {0,       1.0 / 1024, 1.0 / 256, 1.0 / 64, 1.0 / 16,
                                           1.0 / 6, 0.4,        1,         3};
  double least_error = HUGE_VAL;
  for (size_t slow = 0; slow + 1 < rates.size(); ++slow) {
    for (size_t fast = slow + 1; fast < rates.size() && rates[fast] * bins[0].gap < 1; ++fast) {
      Dynamics tried{0, 0, 0, rates[slow], rates[fast], usual_gap};
      const double error = fit_variances(bins, sill, tried);
      if (error < least_error - 1e-6) std::tie(best, least_error) = std::pair(tried, error);
    }
  }
  best.slow_rate /= usual_gap;
  best.fast_rate /= usual_gap;
  best.noise = std::max(best.noise, least);
  return best;
}

}  // namespace odx
