#include "cbr/chances.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/linalg.hpp"
#include "regression/least_squares.hpp"

namespace odx {
namespace {

constexpr size_t slope_count = Chances::slope_count;
constexpr size_t log_term = 0;
constexpr size_t risk_term = 3;
using ShareTerms = std::array<double, slope_count>;

// The log suits a share that is nearly a chance, the share itself one that is too timid, and the
// iterated log one that is far too sure, as naive Bayes is. A vote of none is no proof, hence the
// little that is added.
ShareTerms share_terms(double share, double risk) {
  const double log_share = std::log(std::max(share, 1e-100));
  return {std::log(share + 0.002), 3 * share, -std::log(1 - log_share), risk};
}

// By class: the share of its cases that were tried, as in a case-control study.
std::vector<double> sampling_rates(const std::vector<Trial>& trials,
                                   const std::vector<double>& class_sizes) {
  std::vector<double> rates(class_sizes.size());
  for (const Trial& trial : trials) ++rates[trial.truth];
  const double overall = static_cast<double>(trials.size()) / sum_of(class_sizes);
  for (size_t c = 0; c < rates.size(); ++c) {
    rates[c] = class_sizes[c] == 0 ? 0 : rates[c] > 0 ? rates[c] / class_sizes[c] : overall;
  }
  return rates;
}

// Schwarz's criterion decides what the trials can support.
double price_of_a_parameter(const std::vector<Trial>& trials) {
  return std::log(static_cast<double>(trials.size()) + 1) / 2;
}

const double* risks_of(const Trial& trial) {
  return trial.risks.empty() ? nullptr : trial.risks.data();
}

void to_softmax(double* scores, size_t size) {
  const double top = *std::max_element(scores, scores + size);
  double total = 0;
  for (size_t c = 0; c < size; ++c) total += scores[c] = std::exp(scores[c] - top);
  for (size_t c = 0; c < size; ++c) scores[c] /= total;
}

// The parameters are the slopes and then, if there are any, an intercept for each class. Each has a
// standard normal prior, about the values that leave the shares as they are.
class ShareRegression {
 public:
  ShareRegression(const std::vector<Trial>& trials, const std::vector<double>& class_sizes)
      : trials_(trials), classes_(class_sizes.size()) {
    for (const Trial& trial : trials) {
      for (size_t c = 0; c < classes_; ++c) {
        terms_.push_back(share_terms(trial.shares[c], trial.risks.empty() ? 0 : trial.risks[c]));
      }
    }
    for (const double rate : sampling_rates(trials, class_sizes)) {
      offsets_.push_back(rate > 0 ? std::log(rate) : -HUGE_VAL);
      known_ += rate > 0 ? 1 : 0;
    }
  }

  struct Fit {
    std::vector<double> parameters;
    double loss;
  };
  double count() const { return static_cast<double>(trials_.size()); }

  // A slope that would be negative is held at its least, so that more votes never lower a chance.
  // Few trials cannot show that the votes mean nothing.
  Fit fit(bool with_intercepts) const {
    const ShareTerms least{1 / std::sqrt(count() + 1)};
    Fit fit{std::vector<double>(slope_count + (with_intercepts ? classes_ : 0)), 0};
    std::vector<bool> is_held(fit.parameters.size());
    for (;;) {
      descend(is_held, fit);
      size_t worst = 0;
      const auto room = [&](size_t t) { return fit.parameters[t] - least[t]; };
      for (size_t t = 1; t < slope_count; ++t) worst = room(t) < room(worst) ? t : worst;
      if (!(room(worst) < 0)) return fit;
      fit.parameters[worst] = least[worst];
      is_held[worst] = true;
    }
  }

 private:
  // Newton's method, with a step that is halved until it helps.
  void descend(const std::vector<bool>& is_held, Fit& fit) const {
    const size_t size = fit.parameters.size();
    std::vector<double> slope;
    Matrix bend;
    fit.loss = loss(fit.parameters, slope, bend);
    for (int round = 0; round < 50; ++round) {
      for (size_t a = 0; a < size; ++a) {
        if (!is_held[a]) continue;
        slope[a] = 0;
        for (size_t b = 0; b < size; ++b) bend[a][b] = bend[b][a] = a == b ? 1 : 0;
      }
      invert_positive_definite(bend);
      std::vector<double> step(size);
      for (size_t a = 0; a < size; ++a) step[a] = dot_product(bend[a], slope.data(), size);
      if (!(dot_product(step.data(), slope.data(), size) > 1e-9)) return;
      for (int halvings = 0;; ++halvings) {
        if (halvings == 20) return;
        Fit next = fit;
        for (size_t a = 0; a < size; ++a) next.parameters[a] -= std::ldexp(step[a], -halvings);
        next.loss = loss(next.parameters, slope, bend);
        if (!(next.loss <= fit.loss)) continue;
        fit = std::move(next);
        break;
      }
    }
  }

  // With its gradient and its Hessian.
  double loss(const std::vector<double>& parameters, std::vector<double>& slope,
              Matrix& bend) const {
    const size_t size = parameters.size();
    const bool with_intercepts = size > slope_count;
    slope = parameters;
    slope[log_term] -= 1;
    double loss = dot_product(slope.data(), slope.data(), size) / 2;
    bend = Matrix(size, size, 0);
    // As if one trial in all had had its outcome drawn by lot, so that no chance comes to 1.
    const double doubt = 1 / (count() + 1);
    std::vector<double> chances(classes_);
    std::vector<double> mean(size);
    for (size_t i = 0; i < trials_.size(); ++i) {
      const ShareTerms* terms = &terms_[i * classes_];
      for (size_t c = 0; c < classes_; ++c) {
        chances[c] = offsets_[c] + dot_product(terms[c].data(), parameters.data(), slope_count) +
                     (with_intercepts ? parameters[slope_count + c] : 0);
      }
      to_softmax(chances.data(), classes_);
      std::fill(mean.begin(), mean.end(), 0);
      for (size_t c = 0; c < classes_; ++c) {
        if (std::isinf(offsets_[c])) continue;
        const double target = doubt / known_ + (c == trials_[i].truth ? 1 - doubt : 0);
        loss -= target * std::log(std::max(chances[c], 1e-300));
        for (size_t a = 0; a < slope_count; ++a) {
          const double part = chances[c] * terms[c][a];
          slope[a] += part - target * terms[c][a];
          mean[a] += part;
          for (size_t b = 0; b <= a; ++b) bend[a][b] += part * terms[c][b];
          if (with_intercepts) bend[slope_count + c][a] += part;
        }
        if (!with_intercepts) continue;
        slope[slope_count + c] += chances[c] - target;
        mean[slope_count + c] = chances[c];
        bend[slope_count + c][slope_count + c] += chances[c];
      }
      for (size_t a = 0; a < size; ++a) {
        for (size_t b = 0; b <= a; ++b) bend[a][b] -= mean[a] * mean[b];
      }
    }
    for (size_t a = 0; a < size; ++a) {
      bend[a][a] += 1;
      for (size_t b = 0; b < a; ++b) bend[b][a] = bend[a][b];
    }
    return loss;
  }

  const std::vector<Trial>& trials_;
  size_t classes_;
  double known_ = 0;  // the classes that have a case
  std::vector<double> offsets_;
  std::vector<ShareTerms> terms_;  // by trial, then by class
};

}  // namespace

Chances::Chances(const std::vector<Trial>& trials, const std::vector<double>& class_sizes,
                 bool trusted) {
  constexpr size_t most_intercepts = 64;  // bounds the cost
  if (trials.empty()) return;
  const size_t classes = class_sizes.size();
  rates_ = mapped(class_sizes, [total = sum_of(class_sizes)](double size) { return size / total; });
  const ShareRegression regression(trials, class_sizes);
  // Only intercepts and risk scores can put the classes in another order than their shares do.
  const double price = price_of_a_parameter(trials);
  const bool has_risks = !trials.front().risks.empty();
  const bool may_have_intercepts = classes <= most_intercepts;
  ShareRegression::Fit fit = regression.fit(may_have_intercepts);
  if (may_have_intercepts && !has_risks) {
    fit.loss += price * static_cast<double>(classes - 1);
    ShareRegression::Fit plainer = regression.fit(false);
    if (plainer.loss <= fit.loss) fit = std::move(plainer);
  }
  if (trusted && loss(trials, class_sizes) <= fit.loss + price * risk_term) return;
  fit.parameters.resize(slope_count + classes);
  slopes_.assign(fit.parameters.begin(), fit.parameters.begin() + slope_count);
  intercepts_.assign(fit.parameters.begin() + slope_count, fit.parameters.end());
  // A risk score tells apart chances near 0 and 1, for which bins of trials are too coarse.
  if (!has_risks) reliability_ = find_reliability(trials, class_sizes);
}

Reliability Chances::find_reliability(const std::vector<Trial>& trials,
                                      const std::vector<double>& class_sizes) const {
  const std::vector<double> rates = sampling_rates(trials, class_sizes);
  std::vector<double> chances(rates.size());
  return Reliability(mapped(trials, [&](const Trial& trial) {
    (*this)(trial.shares.data(), nullptr, chances.size(), chances.data());
    const double top = *std::max_element(chances.begin(), chances.end());
    const auto leads = [&](double chance) { return chance >= top * (1 - 1e-9); };
    const double right =
        leads(chances[trial.truth]) ? 1 / static_cast<double>(count_if(chances, leads)) : 0;
    return Reliability::Leader{top, right, 1 / rates[trial.truth]};
  }));
}

double Chances::loss(const std::vector<Trial>& trials,
                     const std::vector<double>& class_sizes) const {
  const std::vector<double> rates = sampling_rates(trials, class_sizes);
  std::vector<double> chances(rates.size());
  double sum = 0;
  for (const Trial& trial : trials) {
    (*this)(trial.shares.data(), risks_of(trial), chances.size(), chances.data());
    const double own = chances[trial.truth] * rates[trial.truth];
    sum -=
        std::log(own > 0 ? own / dot_product(chances.data(), rates.data(), rates.size()) : 1e-100);
  }
  return sum;
}

double Chances::gain_over(const Chances& other, const std::vector<Trial>& trials,
                          const std::vector<double>& class_sizes) const {
  if (trials.empty()) return 0;
  const auto parameters = static_cast<double>(
      slope_count + count_if(intercepts_, [](double intercept) { return intercept != 0; }));
  return other.loss(trials, class_sizes) - loss(trials, class_sizes) -
         parameters * price_of_a_parameter(trials);
}

double Chances::score(double share, double risk) const {
  const ShareTerms terms = share_terms(share, risk);
  return std::inner_product(terms.begin(), terms.end(), slopes_.begin(), 0.0);
}

double Chances::worth_of_share(double share) const { return slopes_.empty() ? 0 : score(share, 0); }

double Chances::worth_of_risk() const { return slopes_.empty() ? 0 : slopes_[risk_term]; }

void Chances::operator()(const double* shares, const double* risks, size_t classes,
                         double* chances) const {
  const auto is_known = [&](size_t c) { return c < intercepts_.size() && rates_[c] > 0; };
  double known_share = 0;
  for (size_t c = 0; c < classes; ++c) {
    known_share += is_known(c) ? shares[c] : 0;
    chances[c] = is_known(c) ? intercepts_[c] + score(shares[c], risks != nullptr ? risks[c] : 0)
                             : -HUGE_VAL;
  }
  if (known_share > 0) {
    to_softmax(chances, classes);
    reliability_.correct(chances, classes);
  }
  for (size_t c = 0; c < classes; ++c) {
    chances[c] =
        is_known(c) && known_share > 0 ? chances[c] * std::min(known_share, 1.0) : shares[c];
  }
}

// A posterior that the trials bore out has allowed for its gaps already.
void Chances::dilute(double kept, std::vector<double>& chances) const {
  if (slopes_.empty()) return;
  for (size_t c = 0; c < chances.size(); ++c) {
    chances[c] = kept * chances[c] + (1 - kept) * base_rate(c);
  }
}

double Chances::part_of_risks(const std::vector<Trial>& trials) const {
  if (slopes_.empty() || trials.empty() || trials.front().risks.empty()) return 0;
  // How much each raises a class's score in its own trials, over its mean in all.
  const size_t classes = intercepts_.size();
  std::vector<double> mean_vote(classes);
  std::vector<double> mean_risk(classes);
  for (const Trial& trial : trials) {
    for (size_t c = 0; c < classes; ++c) {
      mean_vote[c] += score(trial.shares[c], 0) / static_cast<double>(trials.size());
      mean_risk[c] += trial.risks[c] / static_cast<double>(trials.size());
    }
  }
  double by_vote = 0;
  double by_risk = 0;
  for (const Trial& trial : trials) {
    by_vote += score(trial.shares[trial.truth], 0) - mean_vote[trial.truth];
    by_risk += slopes_[risk_term] * (trial.risks[trial.truth] - mean_risk[trial.truth]);
  }
  return by_risk > 0 ? by_risk / (by_risk + std::max(by_vote, 0.0)) : 0;
}

bool Chances::is_sound() const {
  const auto is_moderate = [](double value) { return std::abs(value) <= 1e50; };
  return slopes_.size() == (intercepts_.empty() ? 0 : slope_count) &&
         (intercepts_.empty() || rates_.size() == intercepts_.size()) &&
         all_of(rates_, [](double rate) { return rate >= 0 && rate <= 1; }) &&
         all_of(slopes_, is_moderate) && all_of(intercepts_, is_moderate);
}

}  // namespace odx
