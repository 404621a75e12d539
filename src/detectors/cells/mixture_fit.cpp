// Expectation and maximisation for a fixed number of rounds, growing the mixture by splitting its
// largest component. Nothing here is random, and a small change to the rows makes a small change to
// the fit.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/linalg.hpp"
#include "detectors/cells/mixture.hpp"

namespace odx {
namespace {

// Found by repeated multiplication, and scaled so that rows have unit variance along it.
std::vector<double> widest_direction(const Matrix& covariance) {
  const size_t width = covariance.rows();
  std::vector<double> direction(width);
  for (size_t j = 0; j < width; ++j) direction[j] = 1 / static_cast<double>(j + 1);
  double length = 1;
  for (int round = 0; round < 30; ++round) {
    std::vector<double> next(width);
    for (size_t j = 0; j < width; ++j) {
      next[j] = std::inner_product(direction.begin(), direction.end(), covariance[j], 0.0);
    }
    length = std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0));
    for (size_t j = 0; j < width; ++j) direction[j] = next[j] / length;
  }
  for (double& part : direction) part /= std::sqrt(length);
  return direction;
}

class MixtureFit {
 public:
  MixtureFit(const Matrix& rows, const std::vector<double>& noise, const Context& context)
      : context_(context),
        rows_(rows),
        noise_(noise),
        width_(rows.columns()),
        hidden_(rows.rows()),
        prior_(width_, width_, 0) {
    for (size_t i = 0; i < rows.rows(); ++i) hidden_[i] = missing_positions(rows[i], width_);
    for (size_t j = 0; j < width_; ++j) prior_[j][j] = 1;
    covariances_ = {prior_};
    mixture_.components = {{std::vector<double>(width_, 0), prior_, 0, 0, 1}};
  }

  void improve(size_t rows, int rounds) {
    const size_t count = mixture_.components.size();
    const size_t chunks = (rows + rows_a_chunk - 1) / rows_a_chunk;
    mixture_.pull = Matrix(rows, count, 0);
    offsets_.assign(count, Matrix(rows, width_, 0));
    counts_.resize(count);
    for (int round = 0; round < rounds; ++round) {
      sums_.assign(chunks, std::vector<Sums>(count, {Matrix(width_, width_, 0), 0}));
      parallel_for(context_, "mixture", rows, rows_a_chunk, [&](size_t begin, size_t end, size_t) {
        expect(begin, end, sums_[begin / rows_a_chunk]);
      });
      parallel_for(context_, "mixture", count, chunks > 1 ? 1 : count,
                   [&](size_t k, size_t end, size_t) {
                     for (; k < end; ++k) maximise(k, total_sums(k));
                   });
    }
  }

  void split_largest() {
    if (covariances_.size() == 1) {  // From now on, components lean on the shape of the whole.
      prior_ = covariances_.front();
      for (size_t j = 0; j < width_; ++j) prior_[j][j] -= noise_[j];
    }
    const size_t k = std::max_element(counts_.begin(), counts_.end()) - counts_.begin();
    const std::vector<double> direction = widest_direction(covariances_[k]);
    mixture_.components[k].log_scale -= std::log(2.0);
    Component twin = mixture_.components[k];
    for (size_t j = 0; j < width_; ++j) {
      const double step =
          std::inner_product(direction.begin(), direction.end(), covariances_[k][j], 0.0);
      twin.mean[j] += step;
      mixture_.components[k].mean[j] -= step;
    }
    mixture_.components.push_back(std::move(twin));
    covariances_.push_back(covariances_[k]);
  }

  Mixture release() { return std::move(mixture_); }

 private:
  static constexpr size_t rows_a_chunk = 1000;

  struct Sums {
    Matrix doubt;  // the scatter that the predictions of hidden cells leave out
    double count = 0;
  };

  Sums total_sums(size_t k) const {
    Sums total{Matrix(width_, width_, 0), 0};
    for (const std::vector<Sums>& chunk : sums_) {
      add_multiple(total.doubt.data(), 1, chunk[k].doubt.data(), width_ * width_);
      total.count += chunk[k].count;
    }
    return total;
  }

  void expect(size_t begin, size_t end, std::vector<Sums>& sums) {
    const size_t count = mixture_.components.size();
    std::vector<Conditional> views(count);
    std::vector<double> shares(count);
    for (size_t i = begin; i < end; ++i) {
      const Positions& hidden = hidden_[i];
      if (hidden.size() == width_) continue;
      const auto freedom = static_cast<double>(component_freedom + width_ - hidden.size());
      for (size_t k = 0; k < count; ++k) {
        views[k].compute(mixture_.components[k], rows_[i], hidden);
        shares[k] = views[k].log_scale -
                    freedom / 2 * std::log(component_freedom + views[k].squared_distance);
      }
      const double largest = *std::max_element(shares.begin(), shares.end());
      for (double& share : shares) share = std::exp(std::max(share - largest, -200.0));
      const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
      for (size_t k = 0; k < count; ++k) {
        const double share = shares[k] / total;
        mixture_.pull[i][k] = share * freedom / (component_freedom + views[k].squared_distance);
        sums[k].count += share;
        std::copy(views[k].offset.begin(), views[k].offset.end(), offsets_[k][i]);
        if (hidden.empty()) continue;
        const double* covariance = views[k].hidden_covariance().data();
        for (const uint32_t a : hidden) {
          for (const uint32_t b : hidden) sums[k].doubt[a][b] += share * *covariance++;
        }
      }
    }
  }

  void maximise(size_t k, const Sums& sums) {
    Matrix& offsets = offsets_[k];
    const size_t rows = offsets.rows();
    Component& component = mixture_.components[k];
    std::vector<double> shift(width_, 0);
    component.mass = 1e-6;
    for (size_t i = 0; i < rows; ++i) {
      const double pull = mixture_.pull[i][k];
      component.mass += pull;
      add_multiple(shift.data(), pull, offsets[i], width_);
    }
    for (size_t j = 0; j < width_; ++j) {
      shift[j] /= component.mass;
      component.mean[j] += shift[j];
    }
    for (size_t i = 0; i < rows; ++i) {
      const double root = std::sqrt(mixture_.pull[i][k]);
      for (size_t j = 0; j < width_; ++j) offsets[i][j] = root * (offsets[i][j] - shift[j]);
    }

    // The prior counts as this many rows: more where there are few rows for the columns.
    const auto width = static_cast<double>(width_);
    const double prior_rows =
        covariances_.size() == 1 ? 0.5 + width * width / (sums.count + 1) : 5 + width / 2;
    component.divisor = sums.count + prior_rows;
    Matrix& covariance = covariances_[k] = cross_product(offsets);
    for (size_t a = 0; a < width_; ++a) {
      for (size_t b = 0; b < width_; ++b) {
        covariance[a][b] += sums.doubt[a][b] + prior_rows * prior_[a][b];
        covariance[a][b] /= component.divisor;
      }
      covariance[a][a] += noise_[a] + 1e-9 * covariance[a][a];
    }
    component.precision = covariance;
    component.log_scale = std::log((sums.count + 0.5) / static_cast<double>(rows)) -
                          invert_positive_definite(component.precision) / 2;
    counts_[k] = sums.count;
  }

  const Context& context_;
  const Matrix& rows_;
  const std::vector<double>& noise_;
  size_t width_;
  std::vector<Positions> hidden_;
  Matrix prior_;
  Mixture mixture_;
  std::vector<Matrix> covariances_;
  std::vector<double> counts_;
  std::vector<Matrix> offsets_;  // by component: each row's, with its hidden cells predicted
  std::vector<std::vector<Sums>> sums_;  // by chunk of rows, then by component
};

}  // namespace

Mixture Mixture::fit(const Matrix& rows, const std::vector<double>& noise, size_t most_components,
                     const Context& context) {
  const size_t rows_a_component = 6 * (rows.columns() + 5);
  const size_t components = std::clamp<size_t>(rows.rows() / rows_a_component, 1, most_components);
  // The early rounds only find the way, and a part of the rows is enough for that.
  constexpr size_t most_scouts = 1000;
  constexpr int rounds = 4;
  const size_t scouts = std::min<size_t>(rows.rows(), most_scouts);
  MixtureFit fit(rows, noise, context);
  fit.improve(scouts, rounds + 1);
  for (size_t k = 1; k < components; ++k) {
    context.progress("mixture", static_cast<double>(k) / static_cast<double>(components));
    fit.split_largest();
    fit.improve(scouts, rounds);
  }
  fit.improve(rows.rows(), rounds);
  return fit.release();
}

}  // namespace odx
