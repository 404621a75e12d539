#include "cbr/confidence.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>

namespace odx {
namespace {

struct TrialBin {
  double count = 0;
  double shares = 0;
  double right = 0;

  void add(const TrialBin& other) {
    count += other.count;
    shares += other.shares;
    right += other.right;
  }
  double mean_share() const { return shares / count; }
  // As if there had been one more trial with even odds, so that no count of successes gives 1.
  double rate() const { return (right + 0.5) / (count + 1); }
};

// Bins of at least `least` trials that never part equal shares, pooled until their rates rise.
std::vector<TrialBin> rising_bins(const std::vector<Trial>& sorted, double least) {
  std::vector<TrialBin> bins;
  TrialBin open;
  for (size_t i = 0; i < sorted.size(); ++i) {
    open.add({1, sorted[i].share, sorted[i].right});
    const auto left = static_cast<double>(sorted.size() - i - 1);
    if (left > 0 &&
        (open.count < least || left < least || sorted[i + 1].share == sorted[i].share)) {
      continue;
    }
    while (!bins.empty() && bins.back().right / bins.back().count >= open.right / open.count) {
      open.add(bins.back());
      bins.pop_back();
    }
    bins.push_back(open);
    open = {};
  }
  return bins;
}

// Whether some bin's successes are more than three standard errors from what the shares promise.
bool refute_shares(const std::vector<TrialBin>& bins) {
  return any_of(bins, [](const TrialBin& bin) {
    const double variance = bin.shares * (1 - bin.mean_share());
    return std::abs(bin.right - bin.shares) > 3 * std::sqrt(std::max(variance, 0.0)) + 1;
  });
}

}  // namespace

Confidence::Confidence(std::vector<Trial> trials, bool trusted) {
  // Shares that differ by rounding alone must fall into one bin.
  for (Trial& trial : trials) trial.share = std::floor(trial.share * 0x1p20 + 0.4142) * 0x1p-20;
  std::sort(trials.begin(), trials.end(),
            [](const Trial& a, const Trial& b) { return a.share < b.share; });
  const double least = std::max(20.0, 2 * std::sqrt(static_cast<double>(trials.size())));
  const std::vector<TrialBin> bins = rising_bins(trials, least);
  if (bins.empty() || (trusted && !refute_shares(bins))) return;
  shares_.push_back(0);
  chances_.push_back(0);
  for (const TrialBin& bin : bins) {
    if (bin.mean_share() <= shares_.back()) continue;
    shares_.push_back(bin.mean_share());
    chances_.push_back(std::max(chances_.back(), bin.rate()));
  }
}

double Confidence::operator()(double share) const {
  if (shares_.empty()) return share;
  const auto above = std::upper_bound(shares_.begin() + 1, shares_.end(), share) - shares_.begin();
  if (above == static_cast<ptrdiff_t>(shares_.size())) return chances_.back();
  const double along = (share - shares_[above - 1]) / (shares_[above] - shares_[above - 1]);
  return chances_[above - 1] + along * (chances_[above] - chances_[above - 1]);
}

bool Confidence::is_sound() const {
  const auto is_share = [](double value) { return value >= 0 && value <= 1; };
  return shares_.size() == chances_.size() && all_of(shares_, is_share) &&
         all_of(chances_, is_share) &&
         std::adjacent_find(shares_.begin(), shares_.end(), std::greater_equal<>()) ==
             shares_.end();
}

}  // namespace odx
