#include "detectors/history/series_filter.hpp"

#include <algorithm>

namespace odx {
namespace {

using Account = SeriesFilter::Account;
using Belief = SeriesFilter::Belief;

// Of all values, about one in fifty is wrong, or a passing excursion that says as little of
// the next. Lasting changes are rarer.
constexpr double passing_rate = 0.02;
constexpr double change_rate = 0.003;
// Some patients are less steady than others. The test's own variance counts as so many of the
// patient's errors, of which about the last ten matter.
constexpr double steadiness_prior = 8;
constexpr double fading = 0.9;

double unsteadiness(double errors, double count) {
  return (steadiness_prior + errors) / (steadiness_prior + count);
}

class Process {
 public:
  explicit Process(const Dynamics& dynamics)
      : dynamics_(dynamics), slow_(std::sqrt(dynamics.slow)), fast_(std::sqrt(dynamics.fast)) {}

  static void advance(Belief& belief, const std::array<double, 2>& kept) {
    const auto [a, b] = kept;
    for (Account& account : belief.accounts) {
      const auto [p, q, r] = account.covariance;
      account.mean = {a * account.mean[0], b * account.mean[1]};
      account.covariance = {1 + a * a * (p - 1), a * b * q, 1 + b * b * (r - 1)};
    }
  }

  // The values of one time often share an error, so they count as one: the mean of those that agree
  // with the most credible.
  Observation summary(const Belief& belief, const Observation* seen, size_t count) const {
    if (count == 1) return *seen;
    const double expected = signal(belief.accounts[0]).mean;
    const Observation& nearest = *std::min_element(seen, seen + count, [&](auto& a, auto& b) {
      return std::abs(a.y - expected) < std::abs(b.y - expected);
    });
    const double reach = 4 * std::sqrt(2 * (dynamics_.noise + nearest.rounding));
    double sum = 0;
    double agreeing = 0;
    for (size_t i = 0; i < count; ++i) {
      if (std::abs(seen[i].y - nearest.y) > reach) continue;
      sum += seen[i].y - nearest.y;
      ++agreeing;
    }
    Observation mean = nearest;
    mean.y += sum / agreeing;
    return mean;
  }

  void observe(Belief& belief, const Observation& seen, bool may_change) const {
    const double noise = std::max(dynamics_.noise, seen.rounding);
    const double factor = seen.unrest * unsteadiness(belief.errors, belief.count);
    Account believing;
    // A change may lead anywhere within twice the spread of all patients.
    believing.weight = may_change ? change_rate * t_density(seen.y, 4 * dynamics_.variance()) : 0;
    double error = 0;
    for (const Account& account : belief.accounts) {
      const Guess guess = signal(account);
      const double away = seen.y - guess.mean;
      const double weight = account.weight * t_density(away, factor * (guess.variance + noise));
      if (weight <= believing.weight) continue;
      believing = account;
      believing.weight = weight;
      error = away * away / (seen.unrest * (guess.variance + noise));
    }
    const bool is_informed = believing.covariance != Account().covariance;
    update(believing, seen.y, noise);
    Account doubting = belief.accounts[0];
    doubting.weight *= passing_rate * (seen.stray + seen.copied);
    const double total = believing.weight + doubting.weight;
    believing.weight /= total;
    doubting.weight /= total;
    if (is_informed) {  // No error counts for more than three standard deviations.
      belief.errors = fading * belief.errors + believing.weight * std::min(error, 9.0);
      belief.count = fading * belief.count + believing.weight;
    }
    belief.accounts = {believing, doubting};
    if (doubting.weight > believing.weight) std::swap(belief.accounts[0], belief.accounts[1]);
  }

  std::array<Guess, 4> join(const Belief& past, const Belief& future, double unrest,
                            bool may_change) const {
    const double factor =
        unrest * unsteadiness(past.errors + future.errors, past.count + future.count);
    struct Pair {
      double weight = 0;
      const Account* past = nullptr;
      const Account* future = nullptr;
    };
    std::array<Pair, 2> best{};
    for (const Account& before : past.accounts) {
      for (const Account& after : future.accounts) {
        if (before.weight * after.weight == 0) continue;
        const Pair pair{
            before.weight * after.weight * agreement(signal(before), signal(after), factor),
            &before, &after};
        if (pair.weight > best[1].weight) best[1] = pair;
        if (pair.weight > best[0].weight) std::swap(best[0], best[1]);
      }
    }
    std::array<Guess, 4> guesses{{{}, {}, signal(past.accounts[0]), signal(future.accounts[0])}};
    for (size_t k = 0; k < best.size() && best[k].past != nullptr; ++k) {
      guesses[k] = signal(combined(*best[k].past, *best[k].future));
      guesses[k].weight = best[k].weight;
    }
    guesses[2].weight = guesses[3].weight = may_change ? change_rate : 0;
    double total = 1e-300;
    for (const Guess& guess : guesses) total += guess.weight;
    for (Guess& guess : guesses) {
      guess = {guess.weight / total, guess.mean, factor * (guess.variance + dynamics_.noise)};
    }
    return guesses;
  }

 private:
  Guess signal(const Account& account) const {
    const auto [p, q, r] = account.covariance;
    return {account.weight, slow_ * account.mean[0] + fast_ * account.mean[1],
            std::max(slow_ * slow_ * p + 2 * slow_ * fast_ * q + fast_ * fast_ * r, 1e-300)};
  }

  void update(Account& account, double y, double noise) const {
    const Guess guess = signal(account);
    const auto [p, q, r] = account.covariance;
    const double a = slow_ * p + fast_ * q;
    const double b = slow_ * q + fast_ * r;
    // The floor keeps the covariance invertible.
    const double precision = 1 / (guess.variance + std::max(noise, 1e-7 * dynamics_.variance()));
    const double pull = (y - guess.mean) * precision;
    account.mean = {account.mean[0] + a * pull, account.mean[1] + b * pull};
    account.covariance = {p - a * a * precision, q - a * b * precision, r - b * b * precision};
  }

  // How many times likelier the future is after this past than after any.
  double agreement(const Guess& past, const Guess& future, double factor) const {
    const double prior = dynamics_.slow + dynamics_.fast;
    if (std::max(past.variance, future.variance) >= 0.999 * prior) return 1;
    // The future as one measurement of the present.
    const double variance = 1 / (1 / future.variance - 1 / prior);
    const double value = future.mean / future.variance * variance;
    return t_density(value - past.mean, factor * (past.variance + variance)) /
           t_density(value, prior + variance);
  }

  // The process runs alike in both directions, so the two beliefs multiply, with the prior that
  // each of them holds counted once.
  static Account combined(const Account& past, const Account& future) {
    const auto inverse = [](const std::array<double, 3>& m) {
      const double scale = 1 / std::max(m[0] * m[2] - m[1] * m[1], 1e-100);
      return std::array<double, 3>{m[2] * scale, -m[1] * scale, m[0] * scale};
    };
    const auto times = [](const std::array<double, 3>& m, const std::array<double, 2>& v) {
      return std::array<double, 2>{m[0] * v[0] + m[1] * v[1], m[1] * v[0] + m[2] * v[1]};
    };
    const auto a = inverse(past.covariance);
    const auto b = inverse(future.covariance);
    const auto from_past = times(a, past.mean);
    const auto from_future = times(b, future.mean);
    Account both;
    both.covariance = inverse({a[0] + b[0] - 1, a[1] + b[1], a[2] + b[2] - 1});
    both.mean =
        times(both.covariance, {from_past[0] + from_future[0], from_past[1] + from_future[1]});
    return both;
  }

  const Dynamics& dynamics_;
  double slow_;  // standard deviations
  double fast_;
};

}  // namespace

void SeriesFilter::forecast(const Dynamics& dynamics, History history,
                            const std::vector<Observation>& series, Forecast* forecasts) {
  const Forecast alone{{{{1, 0, dynamics.variance()}}}, 0};
  if (history == History::none || series.size() == 1) {
    std::fill_n(forecasts, series.size(), alone);
    return;
  }
  const Process process(dynamics);
  // Without times there is no before and after for a change to lie between.
  const bool may_change = !is_missing(series[0].line->time);
  const auto observe = [&](Belief& belief, const Step& step) {
    process.observe(belief, process.summary(belief, &series[step.begin], step.end - step.begin),
                    may_change);
  };
  steps_.clear();
  Belief past;
  for (size_t begin = 0, end = 1; begin < series.size(); begin = end++) {
    while (end < series.size() && are_simultaneous(*series[begin].line, *series[end].line)) ++end;
    double gap = begin == 0 ? 0 : series[begin].line->time - series[begin - 1].line->time;
    if (is_missing(gap)) gap = dynamics.usual_gap;
    const std::array<double, 2> kept = {std::exp(-dynamics.slow_rate * gap),
                                        std::exp(-dynamics.fast_rate * gap)};
    Process::advance(past, kept);
    observe(past, steps_.emplace_back(Step{begin, end, kept, past}));
  }
  Belief future;
  for (size_t s = steps_.size(); s-- > 0;) {
    const Step& step = steps_[s];
    const auto depth = static_cast<uint32_t>(history == History::all ? steps_.size() - 1 : s);
    std::fill(forecasts + step.begin, forecasts + step.end,
              depth == 0
                  ? alone
                  : Forecast{process.join(step.past, future, series[step.begin].unrest, may_change),
                             depth});
    if (history == History::past) continue;
    observe(future, step);
    Process::advance(future, step.kept);
  }
}

}  // namespace odx
