#include "detectors/cells/effects.hpp"

#include <algorithm>

#include "base/linalg.hpp"

namespace odx {
namespace {

constexpr size_t most_indicators = 40;  // bounds the cost
constexpr double huber_clip = 3;        // in spreads

double clipped(double z) { return is_missing(z) ? 0 : std::clamp(z, -huber_clip, huber_clip); }

struct Candidate {
  double strength;
  const BinnedColumn* column;
  Indicator indicator;
};

// A state's strength is the largest squared t statistic of a column's mean in it against the rest.
void add_candidates(const Matrix& z, const BinnedColumn& column, const PatientSample& sample,
                    std::vector<Candidate>& candidates) {
  const size_t width = z.columns();
  Matrix sums(most_states + 1, 2 * width, 0);  // by state, then for all
  std::array<double, most_states> rows{};
  for (size_t i = 0; i < z.rows(); ++i) {
    const size_t state = column.states[i];
    if (state == no_state) continue;
    ++rows[state];
    double* sum = sums[state];
    for (size_t j = 0; j < width; ++j) {
      sum[j] += sample.weights[i] * clipped(z[i][j]);
      sum[width + j] += is_missing(z[i][j]) ? 0 : sample.weights[i];
    }
  }
  double* all = sums[most_states];
  for (size_t state = 0; state < most_states; ++state) {
    for (size_t j = 0; j < 2 * width; ++j) all[j] += sums[state][j];
  }
  const size_t commonest = std::max_element(rows.begin(), rows.end()) - rows.begin();
  for (size_t state = 0; state < most_states; ++state) {
    double strength = 0;
    for (size_t j = 0; j < width && state != commonest; ++j) {
      const double inside = sums[state][width + j];
      const double outside = all[width + j] - inside;
      if (std::min(inside, outside) < fewest_patients - 1e-6) continue;
      const double difference = sums[state][j] / inside - (all[j] - sums[state][j]) / outside;
      strength = std::max(strength, difference * difference / (1 / inside + 1 / outside));
    }
    if (strength == 0) continue;
    candidates.push_back(
        {std::round(strength * 1e6) / 1e6,
         &column,
         {column.feature, static_cast<uint8_t>(state), rows[state] / sum_of(rows)}});
  }
}

}  // namespace

EffectsFit::EffectsFit(const Matrix& z, const std::vector<const BinnedColumn*>& columns,
                       const PatientSample& sample)
    : sample_(sample), active_(sample.rows.size()) {
  std::vector<Candidate> candidates;
  for (const BinnedColumn* column : columns) add_candidates(z, *column, sample, candidates);
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](auto& a, auto& b) { return a.strength > b.strength; });
  // Schwarz's criterion, beyond what the best of so many comparisons gives by chance.
  const double by_chance = std::log(sample.patients) +
                           2 * std::log(static_cast<double>(1 + candidates.size() * z.columns()));
  const double most = std::min<double>(most_indicators, sample.patients / 10);
  for (const Candidate& candidate : candidates) {
    if (candidate.strength < by_chance || static_cast<double>(indicators_.size()) >= most) break;
    for (size_t i = 0; i < active_.size(); ++i) {
      const double value = candidate.indicator.of(candidate.column->states[i]);
      if (value != 0) active_[i].emplace_back(indicators_.size(), value);
    }
    indicators_.push_back(candidate.indicator);
  }
  effects_ = Matrix(indicators_.size() + 1, z.columns(), 0);
  if (indicators_.empty()) return;
  for (auto& active : active_) active.emplace_back(indicators_.size(), 1);
}

void EffectsFit::remove(const Matrix& z, size_t count, Matrix& left) const {
  for (size_t i = 0; i < count; ++i) {
    std::copy_n(z[i], z.columns(), left[i]);
    for (const auto& [a, value] : active_[i]) {
      for (size_t j = 0; j < z.columns(); ++j) left[i][j] -= value * effects_[a][j];
    }
  }
}

Matrix EffectsFit::inverse_gram(const std::vector<double>& weights, size_t count,
                                size_t left_out_fold) const {
  Matrix gram(effects_.rows(), effects_.rows(), 0);
  for (size_t i = 0; i < count; ++i) {
    if (sample_.folds[i] == left_out_fold) continue;
    for (const auto& [a, value] : active_[i]) {
      for (const auto& [b, other] : active_[i]) {
        if (b > a) break;
        gram[a][b] += weights[i] * value * other;
      }
    }
  }
  for (size_t a = 0; a < gram.rows(); ++a) {
    for (size_t b = 0; b < a; ++b) gram[b][a] = gram[a][b];
    gram[a][a] += 0.1;  // shares an effect among indicators that say the same
  }
  invert_positive_definite(gram);
  return gram;
}

Matrix EffectsFit::step(const Matrix& inverse, const Matrix& residuals,
                        const std::vector<double>& weights, size_t count,
                        size_t left_out_fold) const {
  const size_t width = effects_.columns();
  Matrix sums(effects_.rows(), width, 0);
  for (size_t i = 0; i < count; ++i) {
    if (sample_.folds[i] == left_out_fold) continue;
    for (const auto& [a, value] : active_[i]) {
      for (size_t j = 0; j < width; ++j) sums[a][j] += weights[i] * value * residuals[i][j];
    }
  }
  Matrix effects = effects_;
  for (size_t a = 0; a < effects.rows(); ++a) {
    for (size_t b = 0; b < effects.rows(); ++b) {
      for (size_t j = 0; j < width; ++j) effects[a][j] += inverse[a][b] * sums[b][j];
    }
  }
  return effects;
}

void EffectsFit::start(const Matrix& z, size_t count) {
  std::fill_n(effects_.data(), effects_.rows() * effects_.columns(), 0);
  if (indicators_.empty()) return;
  const std::vector<double> weights(count, 1);
  const Matrix inverse = inverse_gram(weights, count, fold_count);
  Matrix residuals(count, z.columns());
  // A wide clip first takes a subgroup that lies far out most of its way.
  for (int halves = 6; halves >= -1; --halves) {
    const double width = std::pow(3.0, halves / 2.0);
    remove(z, count, residuals);
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = 0; j < z.columns(); ++j)
        residuals[i][j] = width * clipped(residuals[i][j] / width);
    }
    effects_ = step(inverse, residuals, weights, count, fold_count);
  }
}

void EffectsFit::improve(const Matrix& residuals, const std::vector<double>& weights,
                         size_t count) {
  if (indicators_.empty()) return;
  effects_ = step(inverse_gram(weights, count, fold_count), residuals, weights, count, fold_count);
}

std::vector<Matrix> EffectsFit::held_out(const Matrix& residuals,
                                         const std::vector<double>& weights) const {
  std::vector<Matrix> held(fold_count + 1, effects_);
  if (indicators_.empty()) return held;
  const size_t count = residuals.rows();
  const Matrix whole =
      step(inverse_gram(weights, count, fold_count), residuals, weights, count, fold_count);
  for (size_t fold = 0; fold < fold_count; ++fold) {
    const Matrix without =
        step(inverse_gram(weights, count, fold), residuals, weights, count, fold);
    for (size_t i = 0; i < whole.rows() * whole.columns(); ++i) {
      held[fold].data()[i] += without.data()[i] - whole.data()[i];
    }
  }
  return held;
}

}  // namespace odx
