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
constexpr size_t risk_term = 3;  // the ramps follow it
using ShareTerms = std::array<double, slope_count>;

// The log suits a share that is nearly a chance, the share itself one that is too timid, and the
// iterated log one that is far too sure, as naive Bayes is. A vote of none is no proof, hence the
// little that is added.
ShareTerms share_terms(double share, double risk) {
  const double log_share = std::log(std::max(share, 1e-100));
  ShareTerms terms{std::log(share + 0.002), 3 * share, -std::log(1 - log_share), risk};
  // Posteriors may err in a different way at each order of magnitude, so each has a ramp.
  constexpr std::array<double, slope_count - risk_term> edges{-32, -16, -8, -4, -2, -1, -0.25};
  for (size_t e = 1; e < edges.size(); ++e) {
    const double along = (log_share - edges[e - 1]) / (edges[e] - edges[e - 1]);
    terms[risk_term + e] = 2 * std::clamp(along, 0.0, 1.0);
  }
  return terms;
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
  ShareRegression(const std::vector<Trial>& trials, const std::vector<size_t>& class_sizes,
                  bool with_ramps)
      : trials_(trials),
        used_(with_ramps ? slope_count : risk_term + 1),
        classes_(class_sizes.size()),
        offsets_(classes_) {
    std::vector<double> tried(classes_);
    for (const Trial& trial : trials) {
      ++tried[trial.truth];
      for (size_t c = 0; c < classes_; ++c) {
        terms_.push_back(share_terms(trial.shares[c], trial.risks.empty() ? 0 : trial.risks[c]));
      }
    }
    // As in a case-control study, each class is offset by the rate at which it was sampled.
    const double rate = count() / static_cast<double>(sum_of(class_sizes));
    for (size_t c = 0; c < classes_; ++c) {
      const auto size = static_cast<double>(class_sizes[c]);
      offsets_[c] = size == 0 ? -HUGE_VAL : std::log(tried[c] > 0 ? tried[c] / size : rate);
      known_ += size > 0 ? 1 : 0;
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

  double loss_of_the_shares() const {
    double loss = 0;
    for (const Trial& trial : trials_) {
      double total = 0;
      for (size_t c = 0; c < classes_; ++c) total += trial.shares[c] * std::exp(offsets_[c]);
      const double own = trial.shares[trial.truth] * std::exp(offsets_[trial.truth]);
      loss -= std::log(own > 0 ? own / total : 1e-100);
    }
    return loss;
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
        for (size_t a = 0; a < used_; ++a) {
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
  size_t used_;  // of the slopes; the others stay 0
  size_t classes_;
  double known_ = 0;  // the classes that have a case
  std::vector<double> offsets_;
  std::vector<ShareTerms> terms_;  // by trial, then by class
};

}  // namespace

Chances::Chances(const std::vector<Trial>& trials, const std::vector<size_t>& class_sizes,
                 bool trusted) {
  constexpr size_t most_intercepts = 64;  // bounds the cost
  if (trials.empty()) return;
  const size_t classes = class_sizes.size();
  const ShareRegression regression(trials, class_sizes, trusted);
  // Schwarz's criterion decides what the trials can support. Only intercepts and risk scores can
  // put the classes in another order than their shares do.
  const double price = std::log(regression.count() + 1) / 2;
  ShareRegression::Fit fit = regression.fit(false);
  if (classes <= most_intercepts) {
    ShareRegression::Fit fuller = regression.fit(true);
    if (trials.front().risks.empty()) fuller.loss += price * static_cast<double>(classes - 1);
    if (fuller.loss < fit.loss) fit = std::move(fuller);
  }
  if (trusted && regression.loss_of_the_shares() <= fit.loss + price * risk_term) return;
  fit.parameters.resize(slope_count + classes);
  slopes_.assign(fit.parameters.begin(), fit.parameters.begin() + slope_count);
  intercepts_.assign(fit.parameters.begin() + slope_count, fit.parameters.end());
  for (const size_t size : class_sizes) is_known_.push_back(size > 0 ? 1 : 0);
}

double Chances::score(double share, double risk) const {
  return dot_product(share_terms(share, risk).data(), slopes_.data(), slope_count);
}

void Chances::operator()(const double* shares, const double* risks, size_t classes,
                         double* chances) const {
  const auto is_known = [&](size_t c) { return c < is_known_.size() && is_known_[c] != 0; };
  double known_share = 0;
  for (size_t c = 0; c < classes; ++c) {
    known_share += is_known(c) ? shares[c] : 0;
    chances[c] = is_known(c) ? intercepts_[c] + score(shares[c], risks != nullptr ? risks[c] : 0)
                             : -HUGE_VAL;
  }
  if (known_share > 0) to_softmax(chances, classes);
  for (size_t c = 0; c < classes; ++c) {
    chances[c] =
        is_known(c) && known_share > 0 ? chances[c] * std::min(known_share, 1.0) : shares[c];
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
         is_known_.size() == intercepts_.size() && all_of(slopes_, is_moderate) &&
         all_of(intercepts_, is_moderate);
}

}  // namespace odx
