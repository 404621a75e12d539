// Passes over whole columns. The right answers come from sorting, and from plain loops.
#include "base/columns.hpp"

#include <random>

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "checks/magnitudes.hpp"
#include "model/fit_options.hpp"

#include "../trust/support/cmocka.hpp"

namespace odx {
extern const Method knn_method;
}

namespace {

using namespace odx;

constexpr size_t column_kinds = 7;

std::vector<double> drawn_column(size_t kind, size_t count, std::mt19937& random) {
  std::normal_distribution<double> normal;
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) {
    const double z = normal(random);
    values[i] = std::array<double, column_kinds>{z,
                                                 std::exp(8 * z),
                                                 std::round(3 * z),
                                                 z > 1 ? 1.0 : 0.0,
                                                 z > 2 ? 1e300 : z * 1e-310,
                                                 z > 0.8 ? 999 : z,
                                                 static_cast<double>(count - i)}[kind];
  }
  return values;
}

void quantiles_are_those_of_the_sorted_values(void** /*state*/) {
  std::mt19937 random(1);
  const std::vector<double> shares = {0.5, 0, 0.025, 0.1, 0.25, 0.25, 0.75, 0.9, 0.975, 1};
  for (const size_t count : {1, 2, 3, 17, 511, 512, 1001, 40'000}) {
    for (size_t kind = 0; kind < column_kinds; ++kind) {
      std::vector<double> values = drawn_column(kind, count, random);
      std::vector<double> sorted = values;
      std::sort(sorted.begin(), sorted.end());
      assert_true(least_and_greatest(values) == std::pair(sorted.front(), sorted.back()));
      assert_int_equal(flag_step(values).has_value(), value_counts(sorted).size() <= 2);
      std::vector<double> quickly_sorted = values;
      sort_values(quickly_sorted);
      assert_true(quickly_sorted == sorted);
      const std::vector<double> found = quantiles(values, shares);
      for (size_t i = 0; i < shares.size(); ++i)
        assert_true(found[i] == sorted_quantile(sorted, shares[i]));
    }
  }
}

void the_mean_size_draws_values_in_to_the_landmarks(void** /*state*/) {
  const std::vector<double> landmarks = {-9, -4, 0, 0, 0, 2, 9};
  assert_true(mean_size({-100, 1, 50}, landmarks) == (4.0 + 1 + 2) / 3);
  assert_true(mean_size({-100, 1, 50, -3}, landmarks) == (4.0 + 1 + 2 + 3) / 4);
}

void each_column_comes_once_with_its_observed_values(void** /*state*/) {
  for (const auto& [rows, width] : {std::pair{1, 1}, {7, 3}, {41, 19}, {1000, 60}}) {
    Matrix matrix(rows, width);
    std::vector<std::vector<double>> expected(width);
    for (int cell = 0; cell < rows * width; ++cell) {
      const bool is_gap = cell % 997 == 20;
      matrix.data()[cell] = is_gap ? missing_real : cell;
      if (!is_gap) expected[cell % width].push_back(cell);
    }
    std::vector<std::vector<double>> found(width);
    for_each_column(matrix, "", single_threaded(), [&](size_t j, std::vector<double>& values) {
      found[j].insert(found[j].end(), values.begin(), values.end());
    });
    assert_true(found == expected);
    assert_int_equal(matrix.is_complete(), rows * width <= 20);
  }
}

// Rows at 0, 1, 3, 6 and so on are 1, 1, 2, ..., 100 from their nearest.
std::unique_ptr<const CalibratedDetector> fit_nearest(bool gives_deviations, size_t width) {
  Matrix rows(101, width, 0);
  for (size_t i = 1; i < rows.rows(); ++i) rows[i][0] = rows[i - 1][0] + static_cast<double>(i);
  Options given = Options::parse(R"({"k": 1, "aggregate": "mean", "metric": "euclidean"})");
  given.declare("odx_fit", declared_fit_options);
  const Fitter knn = knn_method.configure(given, false);
  DetectorOptions options{&knn_method, nullptr, ScaleKind::none, 0.01, std::nullopt};
  options.fitter = [&](const ReferenceRows& reference, const Context& context,
                       const Receive& receive) {
    return knn(reference, context, [&](size_t row, Finding finding) {
      if (!gives_deviations) finding.deviation = nullptr;
      receive(row, finding);
    });
  };
  const Scaling scaling{std::vector<FeatureScale>(width)};
  return CalibratedDetector::fit({std::make_shared<const Matrix>(std::move(rows)), {}, scaling},
                                 options, single_threaded());
}

void cutoffs_are_made_on_request_even_after_a_cancel(void** /*state*/) {
  for (const bool gives_deviations : {true, false}) {
    const auto detector = fit_nearest(gives_deviations, 400);
    Context cancelling = single_threaded();
    cancelling.on_progress = [](const char*, double) { return true; };
    try {
      detector->cutoffs(default_levels, cancelling);
      fail_msg("the fit had made the cutoffs");
    } catch (const Error& error) {
      assert_true(error.fault() == Fault::cancelled);
    }
    for (const Context& context : {single_threaded(), cancelling}) {
      const Cutoffs cutoffs = detector->cutoffs(default_levels, context);
      assert_true(cutoffs[0][0] == 90 && cutoffs[0][1] == 99 && cutoffs[1][1] == 0);
    }
  }
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(quantiles_are_those_of_the_sorted_values),
      cmocka_unit_test(the_mean_size_draws_values_in_to_the_landmarks),
      cmocka_unit_test(each_column_comes_once_with_its_observed_values),
      cmocka_unit_test(cutoffs_are_made_on_request_even_after_a_cancel),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
