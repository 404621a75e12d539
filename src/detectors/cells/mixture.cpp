#include "detectors/cells/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace odx {
namespace {

constexpr double tiny_figure = 1e-280;

// product = matrix * vector, for a symmetric matrix.
void multiply_symmetric(const Matrix& matrix, const double* vector, double* product) {
  using Pair = double __attribute__((vector_size(16), aligned(8), may_alias));
  const size_t size = matrix.rows();
  size_t j = 0;
  for (; j + 8 <= size; j += 8) {
    Pair sums[4] = {};
    for (size_t i = 0; i < size; ++i) {
      const auto* cells = reinterpret_cast<const Pair*>(matrix[i] + j);
#pragma GCC unroll 4
      for (size_t lane = 0; lane < 4; ++lane) sums[lane] += cells[lane] * vector[i];
    }
    std::memcpy(product + j, sums, sizeof sums);
  }
  for (; j < size; ++j) {
    double sum = 0;
    for (size_t i = 0; i < size; ++i) sum += matrix[j][i] * vector[i];
    product[j] = sum;
  }
}

double half_power(double base, size_t twice_exponent) {
  double power = twice_exponent % 2 == 1 ? std::sqrt(base) : 1;
  for (size_t rest = twice_exponent / 2; rest > 0; rest /= 2, base *= base) {
    if (rest % 2 == 1) power *= base;
  }
  return power;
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
  gradient.resize(width);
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
      for (size_t j = 0; j < width; ++j) gradient[j] += component.precision[h][j] * offset[h];
    }
  }
  squared_distance = 0;
  for (size_t j = 0; j < width; ++j) squared_distance += offset[j] * gradient[j];
  squared_distance = std::max(squared_distance, 0.0);
}

void Conditional::compute_variances(const Component& component, const Positions& hidden) {
  const size_t width = component.mean.size();
  const size_t size = hidden.size();
  variance.resize(width);
  for (size_t j = 0; j < width; ++j) variance[j] = component.precision[j][j];
  for (size_t a = 0; a < size; ++a) {
    work_.assign(width, 0);
    for (size_t b = 0; b <= a; ++b) {
      const double* precision = component.precision[hidden[b]];
      for (size_t j = 0; j < width; ++j) work_[j] += root_[a * size + b] * precision[j];
    }
    for (size_t j = 0; j < width; ++j) variance[j] -= work_[j] * work_[j];
  }
  for (size_t j = 0; j < width; ++j) {
    variance[j] = 1 / std::max(variance[j], 1e-12 * component.precision[j][j]);
  }
  for (size_t b = 0; b < size; ++b) {
    double sum = 0;
    for (size_t a = b; a < size; ++a) sum += root_[a * size + b] * root_[a * size + b];
    variance[hidden[b]] = sum;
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
  conditional_.compute_variances(component, hidden);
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
  for (size_t j = 0; j < component.mean.size(); ++j) {
    const double slope = conditional_.gradient[j];
    double variance = conditional_.variance[j];
    if (pull > 0) variance /= 1 + sharpening * slope * slope * variance;
    const double residual = gain * slope * variance;
    terms[j] = {residual, variance,
                component_freedom + std::max(distance - gain * slope * residual, 0.0),
                std::sqrt(variance)};
  }
  for (const uint32_t j : hidden) {
    terms[j] = {row[j] - component.mean[j] - conditional_.offset[j], conditional_.variance[j],
                component_freedom + distance, 1};
  }
}

void CellPredictor::predict(const Mixture& mixture, const double* row, const Positions& hidden,
                            const double* pull, const double* stress, CellFit* fits) {
  const size_t count = mixture.components.size();
  const size_t width = mixture.components.front().mean.size();
  terms_.resize(count * width);
  scales_.resize(count);
  for (size_t k = 0; k < count; ++k) {
    add_terms(mixture.components[k], row, hidden, pull != nullptr ? pull[k] : 0, &terms_[k * width],
              scales_[k]);
  }
  const double largest = *std::max_element(scales_.begin(), scales_.end());
  for (double& scale : scales_) scale = std::exp(scale - largest);

  auto next_hidden = hidden.begin();
  for (size_t j = 0; j < width; ++j) {
    const bool is_hidden = next_hidden != hidden.end() && *next_hidden == j;
    if (is_hidden) ++next_hidden;
    if (is_missing(row[j])) continue;
    const size_t freedom = component_freedom + width - hidden.size() - (is_hidden ? 0 : 1);
    double nearest = terms_[j].rest;
    for (size_t k = 1; k < count; ++k) nearest = std::min(nearest, terms_[k * width + j].rest);

    double weights = 0;
    double density = tiny_figure;
    double squares = 0;
    double residual = 0;
    for (size_t k = 0; k < count; ++k) {
      const Term& term = terms_[k * width + j];
      const double weight =
          scales_[k] * term.scale * half_power(nearest / term.rest, freedom) + 1e-30;
      // Where the other cells are far from a component, its prediction is less sure.
      const double precision = static_cast<double>(freedom) / (term.variance * term.rest);
      const double square = term.residual * term.residual * precision * stress[j];
      // Student's t with 7 degrees of freedom.
      const double fall = 7 / (7 + std::min(square, 1e50));
      const double part = weight * std::sqrt(precision) * (fall * fall) * (fall * fall);
      weights += weight;
      density += part;
      squares += part * std::min(square, 1e50);
      residual += weight * term.residual;
    }
    fits[j] = {density / weights, std::sqrt(squares / density), residual / weights};
  }
}

}  // namespace odx
