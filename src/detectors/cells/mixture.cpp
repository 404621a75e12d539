#include "detectors/cells/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace odx {
namespace {

constexpr double tiny_figure = 1e-280;

size_t pair_count(size_t cells) { return (cells + 1) / 2; }

// Fills as many runs of `pairs` pairs as fit from `j` on, and returns where they end.
template <size_t pairs>
size_t multiply_runs(const Matrix& matrix, const double* vector, size_t j, double* product) {
  for (; j + 2 * pairs <= matrix.rows(); j += 2 * pairs) {
    std::array<Pair, pairs> sums{};
    for (size_t i = 0; i < matrix.rows(); ++i) {
#pragma GCC unroll 8
      for (size_t p = 0; p < pairs; ++p) sums[p] += load_pair(matrix[i] + j + 2 * p) * vector[i];
    }
#pragma GCC unroll 8
    for (size_t p = 0; p < pairs; ++p) store_pair(product + j + 2 * p, sums[p]);
  }
  return j;
}

// product = matrix * vector, for a symmetric matrix.
void multiply_symmetric(const Matrix& matrix, const double* vector, double* product) {
  size_t j = multiply_runs<4>(matrix, vector, 0, product);
  j = multiply_runs<2>(matrix, vector, j, product);
  j = multiply_runs<1>(matrix, vector, j, product);
  if (j < matrix.rows()) product[j] = std::inner_product(vector, vector + j + 1, matrix[j], 0.0);
}

Pair whole_power(Pair base, size_t exponent) {
  Pair power = both(1);
  for (; exponent > 1; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) power *= base;
  }
  return power * base;
}

}  // namespace

Positions missing_positions(const double* row, size_t width) {
  Positions positions;
  for (uint32_t j = 0; j < width; ++j) {
    if (is_missing(row[j])) positions.push_back(j);
  }
  return positions;
}

// Written out, since Eigen would allocate for each of these small matrices.
void Conditional::factor(const Component& component, const Positions& hidden) {
  const size_t size = hidden.size();
  root_.assign(size * size, 0);
  work_.resize(size);
  double determinant_root = 1;
  for (size_t a = 0; a < size; ++a) {
    const double* precision = component.precision[hidden[a]];
    double pivot = precision[hidden[a]];
    for (size_t b = 0; b < a; ++b) {
      work_[b] = 0;
      for (size_t c = 0; c <= b; ++c) work_[b] += root_[b * size + c] * precision[hidden[c]];
      pivot -= work_[b] * work_[b];
    }
    const double inverse = 1 / std::sqrt(std::max(pivot, 1e-12 * precision[hidden[a]]));
    determinant_root *= inverse;
    root_[a * size + a] = inverse;
    for (size_t b = 0; b < a; ++b) {
      for (size_t c = 0; c <= b; ++c)
        root_[a * size + c] -= inverse * work_[b] * root_[b * size + c];
    }
  }
  log_scale += std::log(std::max(determinant_root, tiny_figure));
}

void Conditional::compute(const Component& component, const double* row, const Positions& hidden) {
  const size_t width = component.mean.size();
  offset.resize(width);
  gradient.resize(2 * pair_count(width));
  for (size_t j = 0; j < width; ++j) offset[j] = row[j] - component.mean[j];
  for (const uint32_t j : hidden) offset[j] = 0;
  multiply_symmetric(component.precision, offset.data(), gradient.data());
  log_scale = component.log_scale;
  const size_t size = hidden_count_ = hidden.size();
  if (size > 0) {
    factor(component, hidden);
    for (size_t a = 0; a < size; ++a) {
      double along = 0;
      for (size_t b = 0; b <= a; ++b) along += root_[a * size + b] * gradient[hidden[b]];
      for (size_t b = 0; b <= a; ++b) offset[hidden[b]] -= root_[a * size + b] * along;
    }
    for (const uint32_t h : hidden) {
      add_multiple(gradient.data(), offset[h], component.precision[h], width);
    }
  }
  squared_distance = 0;
  for (size_t j = 0; j < width; ++j) squared_distance += offset[j] * gradient[j];
  squared_distance = std::max(squared_distance, 0.0);
}

void Conditional::compute_certainties(const Component& component, const Positions& hidden) {
  const size_t width = component.mean.size();
  const size_t size = hidden.size();
  certainty.resize(gradient.size(), 1);
  for (size_t j = 0; j < width; ++j) certainty[j] = component.precision[j][j];
  if (size == 0) return;
  for (size_t a = 0; a < size; ++a) {
    work_.assign(certainty.size(), 0);
    for (size_t b = 0; b <= a; ++b) {
      add_multiple(work_.data(), root_[a * size + b], component.precision[hidden[b]], width);
    }
    for (size_t j = 0; j < width; j += 2) {
      const Pair lost = load_pair(&work_[j]);
      store_pair(&certainty[j], load_pair(&certainty[j]) - lost * lost);
    }
  }
  for (size_t j = 0; j < width; ++j) {
    certainty[j] = std::max(certainty[j], 1e-12 * component.precision[j][j]);
  }
  for (size_t b = 0; b < size; ++b) {
    double variance = 0;
    for (size_t a = b; a < size; ++a) variance += root_[a * size + b] * root_[a * size + b];
    certainty[hidden[b]] = 1 / variance;
  }
}

const std::vector<double>& Conditional::hidden_covariance() {
  const size_t size = hidden_count_;
  work_.assign(size * size, 0);
  for (size_t a = 0; a < size; ++a) {
    for (size_t b = 0; b <= a; ++b) {
      for (size_t c = 0; c <= a; ++c)
        work_[b * size + c] += root_[a * size + b] * root_[a * size + c];
    }
  }
  return work_;
}

void CellPredictor::add_terms(const Component& component, const double* row,
                              const Positions& hidden, double pull, Term* terms,
                              double& log_scale) {
  conditional_.compute(component, row, hidden);
  conditional_.compute_certainties(component, hidden);
  double distance = conditional_.squared_distance;
  log_scale = conditional_.log_scale;
  // Taking one row out moves the mean and lowers the scatter by a matrix of rank one, whose effect
  // on the precision is Sherman and Morrison's.
  double gain = 1;
  double sharpening = 0;
  if (pull > 0) {
    const double shift = component.mass / std::max(component.mass - pull, 0.5 * component.mass);
    const double share = pull * shift / component.divisor;
    const double remaining = std::max(1 - share * distance, 0.02);
    gain = shift / remaining;
    sharpening = share / remaining;
    distance *= shift * gain;
    log_scale -= 0.5 * std::log(remaining);
  }
  for (size_t j = 0; j < component.mean.size(); j += 2) {
    const Pair slope = load_pair(&conditional_.gradient[j]);
    const Pair certainty = load_pair(&conditional_.certainty[j]) + sharpening * slope * slope;
    const Pair variance = 1 / certainty;
    const Pair deviation = pair_sqrt(variance);
    const Pair residual = gain * slope * variance;
    const Pair rest = pair_max(distance - gain * slope * residual, both(0));
    const Pair closeness = 1 / pair_sqrt(both(component_freedom) + rest);
    terms[j / 2] = {residual, closeness, closeness * deviation * certainty, deviation};
  }
  for (const uint32_t j : hidden) {
    if (is_missing(row[j])) continue;
    const double closeness = 1 / std::sqrt(component_freedom + distance);
    Term& term = terms[j / 2];
    term.residual[j % 2] = row[j] - component.mean[j] - conditional_.offset[j];
    term.closeness[j % 2] = closeness;
    term.sharpness[j % 2] = closeness * std::sqrt(conditional_.certainty[j]);
    term.scale[j % 2] = 1;
  }
}

std::array<CellFit, 2> CellPredictor::fit_pair(const Term* terms, size_t stride, size_t freedom,
                                               Pair stress) const {
  Pair closest = terms->closeness;
  for (size_t k = 1; k < scales_.size(); ++k) {
    closest = pair_max(closest, terms[k * stride].closeness);
  }
  const Pair unit = 1 / closest;
  const double root_freedom = std::sqrt(static_cast<double>(freedom));

  Pair weights = both(0);
  Pair density = both(tiny_figure);
  Pair squares = both(0);
  Pair residual = both(0);
  for (size_t k = 0; k < scales_.size(); ++k) {
    const Term& term = terms[k * stride];
    const Pair weight =
        scales_[k] * term.scale * whole_power(term.closeness * unit, freedom) + 1e-30;
    // Where the other cells are far from a component, its prediction is less sure.
    const Pair sharpness = root_freedom * term.sharpness;
    const Pair z = term.residual * sharpness;
    const Pair square = pair_min(z * z * stress, both(1e50));
    // Student's t with 7 degrees of freedom.
    const Pair fall = 7 / (7 + square);
    const Pair part = weight * sharpness * (fall * fall) * (fall * fall);
    weights += weight;
    density += part;
    squares += part * square;
    residual += weight * term.residual;
  }
  const Pair z = pair_sqrt(squares / density);
  density /= weights;
  residual /= weights;
  return {{{density[0], z[0], residual[0]}, {density[1], z[1], residual[1]}}};
}

void CellPredictor::predict(const Mixture& mixture, const double* row, const Positions& hidden,
                            const double* pull, const double* stress, CellFit* fits) {
  const size_t count = mixture.components.size();
  const size_t width = mixture.components.front().mean.size();
  const size_t pairs = pair_count(width);
  terms_.resize(count * pairs);
  scales_.resize(count);
  for (size_t k = 0; k < count; ++k) {
    add_terms(mixture.components[k], row, hidden, pull != nullptr ? pull[k] : 0, &terms_[k * pairs],
              scales_[k]);
  }
  const double largest = *std::max_element(scales_.begin(), scales_.end());
  for (double& scale : scales_) scale = std::exp(scale - largest);

  // Each cell that predicts another adds to the freedom.
  const size_t freedom = component_freedom + width - hidden.size();
  for (size_t j = 0; j < width; j += 2) {
    const size_t second = std::min(j + 1, width - 1);
    const auto fit = fit_pair(&terms_[j / 2], pairs, freedom - 1, Pair{stress[j], stress[second]});
    fits[second] = fit[1];
    fits[j] = fit[0];
  }
  for (const uint32_t j : hidden) {
    if (is_missing(row[j])) continue;
    fits[j] = fit_pair(&terms_[j / 2], pairs, freedom, both(stress[j]))[j % 2];
  }
}

}  // namespace odx
