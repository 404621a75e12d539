// The cell model's arithmetic against the textbook's: each prediction is a regression on the cells
// that are shown, however many are hidden.
#include <Eigen/Cholesky>
#include <random>

#include "../trust/support/cmocka.hpp"
#include "detectors/cells/mixture_fit.hpp"

namespace {

using namespace odx;

constexpr size_t width = 12;

bool is_near(double found, double wanted, double tolerance = 1e-8) {
  return std::abs(found - wanted) <= tolerance * (1 + std::abs(wanted));
}

// Neighbouring columns go together, and more so in each further lane.
Mixture example_mixture() {
  Mixture mixture;
  mixture.mean.resize(width);
  mixture.covariance.resize(triangle_size(width));
  for (size_t k = 0; k < lane_count; ++k) {
    const auto lane = static_cast<double>(k);
    mixture.squared_share.set(k, std::pow(0.3 - 0.02 * lane, 2));
    for (size_t a = 0; a < width; ++a) {
      mixture.mean[a].set(k, std::sin(static_cast<double>(a * k)) / 2);
      for (size_t b = 0; b <= a; ++b) {
        mixture.covariance[triangle_place(a, b)].set(
            k, (1 + lane / 10) * std::pow(0.2 + lane / 10, static_cast<double>(a - b)));
      }
    }
  }
  mixture.derive();
  return mixture;
}

void check_prediction(const Prediction& found, const Mixture& mixture, const double* row,
                      uint32_t cell, const Positions& others) {
  const auto size = static_cast<Eigen::Index>(others.size());
  const auto freedom = static_cast<double>(row_freedom + others.size());
  std::array<double, lane_count> weights{};
  for (size_t k = 0; k < lane_count; ++k) {
    const auto covariance = [&](size_t a, size_t b) {
      return mixture.covariance[triangle_place(a, b)][k];
    };
    Eigen::MatrixXd among(size, size);
    Eigen::VectorXd with(size);
    Eigen::VectorXd offsets(size);
    for (Eigen::Index a = 0; a < size; ++a) {
      for (Eigen::Index b = 0; b < size; ++b) among(a, b) = covariance(others[a], others[b]);
      with(a) = covariance(cell, others[a]);
      offsets(a) = row[others[a]] - mixture.mean[others[a]][k];
    }
    const Eigen::MatrixXd root = among.llt().matrixL();
    root.triangularView<Eigen::Lower>().solveInPlace(with);
    root.triangularView<Eigen::Lower>().solveInPlace(offsets);
    const double spread = static_cast<double>(row_freedom) + offsets.squaredNorm();
    const double variance = covariance(cell, cell) - with.squaredNorm();
    assert_true(is_near(found.location[k], mixture.mean[cell][k] + with.dot(offsets)));
    assert_true(
        is_near(1 / found.sharpness[k], std::sqrt(variance * std::min(spread / freedom, 4.0))));
    weights[k] = std::sqrt(mixture.squared_share[k]) / root.diagonal().prod() *
                 std::pow(spread, -freedom / 2);
  }
  for (size_t k = 0; k < lane_count; ++k)
    assert_true(is_near(found.weight[k], weights[k] / sum_of(weights)));
}

void check_shown(Conditional& view, const Mixture& mixture, const double* row,
                 const Positions& shown) {
  std::array<Prediction, width> found;
  const std::array<double, width> exact{};
  view.predict(shown, row, exact.data(), [&](uint32_t j) -> Prediction& { return found[j]; });
  for (const uint32_t j : shown)
    check_prediction(found[j], mixture, row, j,
                     filtered(shown, [j](uint32_t i) { return i != j; }));
}

void each_cell_is_predicted_from_those_that_are_shown(void** /*state*/) {
  const Mixture mixture = example_mixture();
  std::array<double, width> row{};
  for (size_t j = 0; j < width; ++j) row[j] = 1.5 * std::cos(static_cast<double>(j * j));
  Conditional view;
  for (size_t gaps = 0; gaps + 2 < width; ++gaps) {
    Positions shown = positions_where(width, [&](uint32_t j) { return !is_missing(row[j]); });
    view.compute(mixture, row.data());
    assert_true(view.is_sparse() == (gaps > 4));
    check_shown(view, mixture, row.data(), shown);
    view.impute(mixture);
    for (size_t place = 0; place < gaps; ++place) {
      check_prediction(view.predict_hidden(mixture, place, 0, 0), mixture, row.data(),
                       view.hidden()[place], shown);
    }
    view.compute(mixture, row.data());
    view.hide(mixture, shown.back());
    shown.pop_back();
    check_shown(view, mixture, row.data(), shown);
    row[gaps * 5 % width] = missing_real;
  }
}

void gaps_leave_the_fitted_correlations_unbiased(void** /*state*/) {
  constexpr size_t count = 1500;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded on purpose
  const auto uniform = [&] { return static_cast<double>(random()) / 0x1p32; };
  const auto bell = [&] { return 2 * (uniform() + uniform() + uniform() - 1.5); };
  PatientSample sample;
  sample.patients = count;
  sample.rows = sample.patient = all_positions(count);
  sample.weights.assign(count, 1);
  for (size_t i = 0; i < count; ++i) sample.folds.push_back(i % fold_count);
  for (const double missing : {0.2, 0.6}) {
    Matrix rows(count, 6);
    for (size_t i = 0; i < count; ++i) {
      const double common = bell();
      for (size_t j = 0; j < rows.columns(); ++j)
        rows[i][j] = uniform() < missing ? missing_real : common + bell() / 2;
    }
    MixtureFit fit(rows, sample, std::vector<double>(6, 1), std::vector<double>(6, 0));
    for (int round = 0; round < 15; ++round) fit.improve(count, single_threaded());
    const auto covariance = [&](size_t a, size_t b) {
      return fit.mixture().covariance[triangle_place(a, b)][0];
    };
    for (size_t j = 1; j < rows.columns(); ++j)
      assert_true(
          std::abs(covariance(j, 0) / std::sqrt(covariance(j, j) * covariance(0, 0)) - 0.8) < 0.06);
  }
}

void quantiles_are_those_of_the_tables(void** /*state*/) {
  Prediction prediction = Prediction::single(3, 2);
  for (const auto& [freedom, wanted] : {std::pair(3U, 2.353363), {7U, 1.894579}, {15U, 1.753050}}) {
    prediction.freedom = freedom;
    assert_true(is_near(prediction.quantile(0.95), 3 + 2 * wanted, 5e-4));
    assert_true(is_near(prediction.quantile(0.05), 3 - 2 * wanted, 2e-3));
    assert_true(is_near(prediction.quantile(0.5), 3));
  }
}

void roots_and_logarithms_agree_with_the_library(void** /*state*/) {
  for (int power = -900; power <= 900; ++power) {
    const double value = std::pow(2.13, power);
    assert_true(is_near(inverse_root(every_lane(value))[3] * std::sqrt(value), 1, 1e-10));
    assert_true(is_near(logarithm(every_lane(value))[3], std::log(value), 1e-15));
  }
  assert_true(square_root(Lanes{})[0] == 0);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(each_cell_is_predicted_from_those_that_are_shown),
      cmocka_unit_test(gaps_leave_the_fitted_correlations_unbiased),
      cmocka_unit_test(quantiles_are_those_of_the_tables),
      cmocka_unit_test(roots_and_logarithms_agree_with_the_library),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
