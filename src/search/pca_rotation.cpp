#include "search/pca_rotation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/linalg.hpp"

namespace odx::search {
namespace {

// The cross products, about their means, of `size` columns from `first` on.
template <class Cell>
Matrix scatter_of(const Cell* rows, size_t count, size_t stride, size_t first, size_t size) {
  Matrix centred(count, size);
  std::vector<double> sums(size);
  for (size_t row = 0; row < count; ++row) {
    for (size_t j = 0; j < size; ++j) sums[j] += centred[row][j] = rows[row * stride + first + j];
  }
  for (double& sum : sums) sum /= static_cast<double>(count);
  for (size_t row = 0; row < count; ++row) {
    for (size_t j = 0; j < size; ++j) centred[row][j] -= sums[j];
  }
  return cross_product(centred);
}

// Whether there is more off the diagonals than so small a sample would put there by chance.
bool are_correlated(const std::vector<Matrix>& scatters, size_t rows) {
  double diagonal = 0;
  double beyond_chance = 0;
  for (const Matrix& scatter : scatters) {
    for (size_t i = 0; i < scatter.rows(); ++i) {
      diagonal += scatter[i][i] * scatter[i][i];
      for (size_t j = 0; j < i; ++j) {
        const double by_chance = scatter[i][i] * scatter[j][j] / static_cast<double>(rows);
        beyond_chance += scatter[i][j] * scatter[i][j] - by_chance;
      }
    }
  }
  return beyond_chance > 0.05 * diagonal;
}

// The Frobenius norm of R'R - I, which bounds the share by which R changes any length.
double skew_of(const Matrix& rotate) {
  const Matrix product = cross_product(rotate);
  double sum = 0;
  for (size_t i = 0; i < product.rows(); ++i) {
    for (size_t j = 0; j < product.columns(); ++j) {
      const double off = product[i][j] - (i == j ? 1 : 0);
      sum += off * off;
    }
  }
  return std::sqrt(sum);
}

}  // namespace

PcaRotation::PcaRotation(const Kernels& kernels, const Matrix& sample) : kernels_(&kernels) {
  const size_t axes = sample.columns();
  const size_t rows = sample.rows();
  constexpr size_t block = 32;
  std::vector<Matrix> scatters;
  for (size_t first = 0; first < axes; first += block) {
    scatters.push_back(scatter_of(sample.data(), rows, axes, first, std::min(block, axes - first)));
  }
  if (!are_correlated(scatters, rows)) return;

  std::vector<double> variances(axes);
  for (size_t i = 0; i < scatters.size(); ++i) {
    error_ = std::max(error_, add_block(i * block, scatters[i], blocks_, &variances[i * block]));
  }
  size_ = axes;
  if (blocks_.size() > 1) {
    order_ = all_positions(axes);
    std::stable_sort(order_.begin(), order_.end(),
                     [&](uint32_t a, uint32_t b) { return variances[a] > variances[b]; });
    std::vector<float> rotated(sample.data(), sample.data() + rows * axes);
    apply(rotated.data(), rows, axes);
    const size_t last = std::min(axes, most_rotated);
    error_ +=
        add_block(0, scatter_of(rotated.data(), rows, axes, 0, last), last_, variances.data());
  }
  if (!(error_ < 1e-3)) *this = PcaRotation();
}

double PcaRotation::add_block(size_t first, const Matrix& scatter, std::vector<Block>& blocks,
                              double* variances) {
  const Spectrum spectrum = symmetric_spectrum(scatter);
  std::copy(spectrum.values.begin(), spectrum.values.end(), variances);
  const size_t size = scatter.rows();
  std::vector<float> matrix(size * most_rotated);
  for (size_t out = 0; out < size; ++out) {
    for (size_t in = 0; in < size; ++in)
      matrix[in * most_rotated + out] = static_cast<float>(spectrum.vectors[out][in]);
  }
  blocks.push_back({first, size, std::move(matrix)});
  const auto terms = static_cast<double>(size);
  return skew_of(spectrum.vectors) + float_rounding * (terms + 2) * std::sqrt(terms);
}

void PcaRotation::apply(float* rows, size_t count, size_t stride) const {
  constexpr size_t rows_in_cache = 32;
  Array<float> unordered(order_.size());
  for (size_t first = 0; first < count; first += rows_in_cache) {
    float* some = rows + first * stride;
    const size_t height = std::min(rows_in_cache, count - first);
    const auto rotate = [&](const Block& block) {
      kernels_->rotate(block.matrix.data(), block.size, some + block.first, height, stride);
    };
    std::for_each(blocks_.begin(), blocks_.end(), rotate);
    for (size_t row = 0; row < height && !order_.empty(); ++row) {
      float* cells = some + row * stride;
      std::copy_n(cells, size_, unordered.data());
#pragma GCC unroll 4
      for (size_t j = 0; j < size_; ++j) cells[j] = unordered[order_[j]];
    }
    std::for_each(last_.begin(), last_.end(), rotate);
  }
}

}  // namespace odx::search
