#include "detectors/cells/effects.hpp"

#include <algorithm>

#include "base/linalg.hpp"

namespace odx {
namespace {

constexpr size_t most_indicators = 40;  // bounds the cost
constexpr double huber_clip = 3;        // in spreads

// A missing cell is 0. Without a branch, since gaps come at random.
double clipped(double z, double limit) {
  const double above = z > 0 ? z : 0;
  const double below = z < 0 ? z : 0;
  return (above < limit ? above : limit) + (below > -limit ? below : -limit);
}

Matrix inverse_of(Matrix gram) {
  // Shares an effect among indicators that say the same.
  for (size_t a = 0; a < gram.rows(); ++a) gram[a][a] += 0.1;
  invert_positive_definite(gram);
  return gram;
}

void add_matrix(Matrix& sums, double factor, const Matrix& values) {
  add_multiple(sums.data(), factor, values.data(), sums.rows() * sums.columns());
}

struct Candidate {
  double strength;
  const BinnedColumn* column;
  Indicator indicator;
};

// Each row's clipped cells, then whether it has them, all times its weight. A last row has the
// sums.
Matrix mean_terms(const Matrix& z, const PatientSample& sample) {
  const size_t width = z.columns();
  Matrix terms(z.rows() + 1, 2 * width, 0);
  for (size_t i = 0; i < z.rows(); ++i) {
    for (size_t j = 0; j < width; ++j) {
      terms[i][j] = sample.weights[i] * clipped(z[i][j], huber_clip);
      terms[i][width + j] = static_cast<double>(!is_missing(z[i][j])) * sample.weights[i];
    }
    add_multiple(terms[z.rows()], 1, terms[i], 2 * width);
  }
  return terms;
}

// A state's strength is the largest squared t statistic of a column's mean in it against the rest.
void add_candidates(const Matrix& terms, const BinnedColumn& column,
                    std::vector<Candidate>& candidates) {
  const size_t width = terms.columns() / 2;
  const size_t count = terms.rows() - 1;
  std::array<double, most_states> rows{};
  std::array<uint32_t, no_state + 1> tally{};
  for (size_t i = 0; i < count; ++i) ++tally[column.states[i]];
  std::copy_n(tally.begin(), most_states, rows.begin());
  const size_t commonest = std::max_element(rows.begin(), rows.end()) - rows.begin();
  Matrix sums(most_states + 1, 2 * width, 0);  // by state, then for the rows that have one
  double* all = sums[most_states];
  std::copy_n(terms[count], 2 * width, all);
  with_wide_vectors([&] {
    for (size_t i = 0; i < count; ++i) {
      const size_t state = column.states[i];
      if (state == commonest) continue;
      add_multiple(state == no_state ? all : sums[state], state == no_state ? -1 : 1, terms[i],
                   2 * width);
    }
  });
  for (size_t state = 0; state < most_states; ++state) {
    double strength = 0;
    for (size_t j = 0; j < width && state != commonest && rows[state] > 0; ++j) {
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
    : sample_(sample) {
  std::vector<Candidate> candidates;
  const Matrix terms = columns.empty() ? Matrix() : mean_terms(z, sample);
  for (const BinnedColumn* column : columns) add_candidates(terms, *column, candidates);
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](auto& a, auto& b) { return a.strength > b.strength; });
  // Schwarz's criterion, beyond what the best of so many comparisons gives by chance.
  const double by_chance = std::log(sample.patients) +
                           2 * std::log(static_cast<double>(1 + candidates.size() * z.columns()));
  const double most = std::min<double>(most_indicators, sample.patients / 10);
  for (const Candidate& candidate : candidates) {
    if (candidate.strength < by_chance || static_cast<double>(indicators_.size()) >= most) break;
    indicators_.push_back(candidate.indicator);
  }
  const size_t size = indicators_.size() + 1;
  effects_ = Matrix(size, z.columns(), 0);
  if (indicators_.empty()) return;
  design_ = Matrix(z.rows(), size, 1);
  active_.resize(z.rows() * size);
  active_counts_.resize(z.rows());
  for (size_t i = 0; i < z.rows(); ++i) {
    size_t count = 0;
    for (size_t a = 0; a < size; ++a) {
      if (a + 1 < size) design_[i][a] = indicators_[a].of(candidates[a].column->states[i]);
      active_[i * size + count] = static_cast<uint8_t>(a);
      count += design_[i][a] != 0 ? 1 : 0;
    }
    active_counts_[i] = static_cast<uint8_t>(count);
  }
}

template <class Use>
void EffectsFit::each_active(size_t row, const Use& use) const {
  const uint8_t* active = &active_[row * design_.columns()];
  for (size_t at = 0; at < active_counts_[row]; ++at) use(active[at], design_[row][active[at]]);
}

void EffectsFit::remove(const Matrix& z, size_t count, Matrix& left) const {
  std::copy_n(z.data(), count * z.columns(), left.data());
  if (indicators_.empty()) return;
  with_wide_vectors([&] {
    for (size_t i = 0; i < count; ++i) {
      each_active(i, [&](size_t a, double value) {
        add_multiple(left[i], -value, effects_[a], z.columns());
      });
    }
  });
}

Matrix EffectsFit::products(const Matrix& with, const std::vector<double>& weights,
                            const Positions& rows) const {
  Matrix sums(effects_.rows(), with.columns(), 0);
  with_wide_vectors([&] {
    for (const uint32_t i : rows) {
      each_active(i, [&](size_t a, double value) {
        add_multiple(sums[a], weights[i] * value, with[i], with.columns());
      });
    }
  });
  return sums;
}

Matrix EffectsFit::step(const Matrix& inverse_gram, const Matrix& sums) const {
  Matrix effects = effects_;
  for (size_t a = 0; a < effects.rows(); ++a) {
    for (size_t b = 0; b < effects.rows(); ++b)
      add_multiple(effects[a], inverse_gram[a][b], sums[b], effects.columns());
  }
  return effects;
}

void EffectsFit::start(const Matrix& z, size_t count) {
  std::fill_n(effects_.data(), effects_.rows() * effects_.columns(), 0);
  if (indicators_.empty()) return;
  const std::vector<double> weights(count, 1);
  const Positions rows = all_positions(count);
  const Matrix inverse = inverse_of(products(design_, weights, rows));
  Matrix residuals(count, z.columns());
  // A wide clip first takes a subgroup that lies far out most of its way.
  for (int halves = 6; halves >= -1; --halves) {
    const double width = std::pow(3.0, halves / 2.0);
    remove(z, count, residuals);
    for (size_t at = 0; at < count * z.columns(); ++at)
      residuals.data()[at] = clipped(residuals.data()[at], width * huber_clip);
    effects_ = step(inverse, products(residuals, weights, rows));
  }
}

void EffectsFit::improve(const Matrix& residuals, const std::vector<double>& weights,
                         size_t count) {
  if (indicators_.empty()) return;
  const Positions rows = all_positions(count);
  effects_ = step(inverse_of(products(design_, weights, rows)), products(residuals, weights, rows));
}

std::vector<Matrix> EffectsFit::held_out(const Matrix& residuals,
                                         const std::vector<double>& weights) const {
  std::vector<Matrix> held(fold_count + 1, effects_);
  if (indicators_.empty()) return held;
  std::vector<Matrix> grams;
  std::vector<Matrix> sums;
  Matrix all_grams(effects_.rows(), effects_.rows(), 0);
  Matrix all_sums(effects_.rows(), effects_.columns(), 0);
  for (size_t fold = 0; fold < fold_count; ++fold) {
    const Positions rows =
        positions_where(residuals.rows(), [&](uint32_t i) { return sample_.folds[i] == fold; });
    add_matrix(all_grams, 1, grams.emplace_back(products(design_, weights, rows)));
    add_matrix(all_sums, 1, sums.emplace_back(products(residuals, weights, rows)));
  }
  const Matrix whole = step(inverse_of(all_grams), all_sums);
  for (size_t fold = 0; fold < fold_count; ++fold) {
    Matrix gram = all_grams;
    Matrix sum = all_sums;
    add_matrix(gram, -1, grams[fold]);
    add_matrix(sum, -1, sums[fold]);
    Matrix change = step(inverse_of(gram), sum);
    add_matrix(change, -1, whole);
    add_matrix(held[fold], 1, change);
  }
  return held;
}

}  // namespace odx
