#include "cbr/reliability.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/quantiles.hpp"
#include "base/ranges.hpp"

namespace odx {
namespace {

constexpr double surest_chance = 1 - 1e-12;

double log_odds_of(double chance) {
  chance = std::clamp(chance, 1 - surest_chance, surest_chance);
  return std::log(chance / (1 - chance));
}

// Trials whose leaders had about the same chance.
struct LeaderBin {
  double trials = 0;
  double weight = 0;
  double said = 0;   // the weighted sum of their chances
  double right = 0;  // and of those that were right

  void add(const LeaderBin& other) {
    trials += other.trials;
    weight += other.weight;
    said += other.said;
    right += other.right;
  }
  double mean() const { return said / weight; }
  // One more trial bears out what was said, so that no rate is 0 or 1.
  double rate() const { return (trials * right / weight + mean()) / (trials + 1); }
  // In log likelihood, of the rate over what was said.
  double gain() const {
    const double sure = std::min(mean(), surest_chance);
    const double share = std::min(rate(), surest_chance);
    return trials *
           (share * std::log(share / sure) + (1 - share) * std::log((1 - share) / (1 - sure)));
  }
};

}  // namespace

Reliability::Reliability(std::vector<Leader> leaders) {
  std::sort(leaders.begin(), leaders.end(), [](const Leader& a, const Leader& b) {
    return std::tie(a.chance, a.right, a.weight) < std::tie(b.chance, b.right, b.weight);
  });
  // The cube root of n bins balances their bias against their noise.
  const auto count = static_cast<double>(leaders.size());
  const double per_bin = count / std::round(std::cbrt(count));
  std::vector<LeaderBin> bins;
  LeaderBin bin;
  for (size_t i = 0; i < leaders.size(); ++i) {
    const auto [chance, right, weight] = leaders[i];
    bin.add({1, weight, weight * chance, weight * right});
    const bool is_last = i + 1 == leaders.size();
    if (!is_last && (bin.trials < per_bin || leaders[i + 1].chance - chance < 1e-9)) continue;
    for (; !bins.empty() && bins.back().rate() >= bin.rate(); bins.pop_back()) bin.add(bins.back());
    bins.push_back(bin);
    bin = {};
  }
  // Noise alone gains a half for each bin.
  if (sum_of(mapped(bins, &LeaderBin::gain)) <= static_cast<double>(bins.size()) / 2) return;
  for (const LeaderBin& each : bins) {
    said_.push_back(log_odds_of(each.mean()));
    shifts_.push_back(log_odds_of(each.rate()) - said_.back());
  }
}

double Reliability::shift_at(double log_odds) const {
  const size_t above = count_below(said_, log_odds);
  if (above == 0) return shifts_.front();
  if (above == said_.size()) return shifts_.back();
  const double along = (log_odds - said_[above - 1]) / (said_[above] - said_[above - 1]);
  return shifts_[above - 1] + along * (shifts_[above] - shifts_[above - 1]);
}

void Reliability::correct(double* chances, size_t classes) const {
  if (said_.empty()) return;
  double* leader = std::max_element(chances, chances + classes);
  double second = 0;
  for (const double* each = chances; each < chances + classes; ++each) {
    if (each != leader) second = std::max(second, *each);
  }
  if (!(second > 0)) return;
  // So a tie stays a tie.
  const double most = std::log(*leader / second) / 2;
  const double factor = std::exp(std::clamp(shift_at(log_odds_of(*leader)), -most, most));
  *leader *= factor;
  const double total = std::accumulate(chances, chances + classes, 0.0);
  for (size_t c = 0; c < classes; ++c) chances[c] /= total;
}

bool Reliability::is_sound() const {
  const auto is_moderate = [](double value) { return std::abs(value) <= 100; };
  return said_.size() == shifts_.size() && all_of(said_, is_moderate) &&
         all_of(shifts_, is_moderate) && std::is_sorted(said_.begin(), said_.end());
}

}  // namespace odx
