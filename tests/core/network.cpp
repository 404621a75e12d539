// The autoencoder's network against the same sums in double precision, and their differences.
#include "detectors/columnwise/network.hpp"

#include <algorithm>
#include <cmath>

#include "../trust/support/cmocka.hpp"
#include "detectors/columnwise/draws.hpp"

namespace {

using namespace odx;
using Units = std::vector<double>;

// The widths and the rows leave a remainder after every size of block.
constexpr size_t row_count = 7;
std::vector<size_t> test_widths() { return {5, 35, 2, 17, 5}; }

Units plain_outputs(const Network& network, Units units) {
  for (size_t layer = 0; layer < network.layers.size(); ++layer) {
    Units next(network.widths[layer + 1]);
    for (size_t to = 0; to < next.size(); ++to) {
      double sum = network.layers[layer][units.size()][to];
      for (size_t from = 0; from < units.size(); ++from)
        sum += units[from] * network.layers[layer][from][to];
      const double x = std::clamp(sum, -3.0, 3.0);
      next[to] = layer + 1 == network.layers.size() ? sum : x * (27 + x * x) / (27 + 9 * x * x);
    }
    units = next;
  }
  return units;
}

double half_squared_error(const Network& network, const std::vector<Units>& rows) {
  double loss = 0;
  for (const Units& row : rows) {
    const Units outputs = plain_outputs(network, row);
    for (size_t j = 0; j < row.size(); ++j) loss += std::pow(outputs[j] - row[j], 2) / 2;
  }
  return loss;
}

struct Example {
  Network network = Network::untrained(test_widths());
  NetworkPass pass{test_widths(), row_count};
  std::vector<Units> rows{row_count, Units(5)};

  Example() {
    Draws draws(7);
    for (size_t layer = 0; layer < network.layers.size(); ++layer) {
      for (size_t to = 0; to < network.widths[layer + 1]; ++to)
        network.layers[layer][network.widths[layer]][to] = static_cast<float>(draws.share() - 0.5);
    }
    for (size_t i = 0; i < row_count; ++i) {
      for (size_t j = 0; j < rows[i].size(); ++j) {
        // The later rows saturate some units.
        pass.input(i)[j] = static_cast<float>((draws.share() - 0.5) * static_cast<double>(3 * i));
        rows[i][j] = pass.input(i)[j];
      }
    }
    pass.forward(network, row_count);
  }
};

void outputs_are_those_of_the_plain_sums(void** /*state*/) {
  Example example;
  for (size_t i = 0; i < row_count; ++i) {
    const Units outputs = plain_outputs(example.network, example.rows[i]);
    for (size_t j = 0; j < outputs.size(); ++j)
      assert_true(std::abs(example.pass.output(i)[j] - outputs[j]) < 1e-5);
  }
}

void the_gradient_is_that_of_central_differences(void** /*state*/) {
  Example example;
  for (size_t i = 0; i < row_count; ++i) {
    for (size_t j = 0; j < example.rows[i].size(); ++j)
      example.pass.output(i)[j] -= example.pass.input(i)[j];
  }
  Network gradient(test_widths());
  example.pass.backward(example.network, row_count, gradient);
  for (size_t layer = 0; layer < gradient.layers.size(); ++layer) {
    for (size_t from = 0; from <= gradient.widths[layer]; ++from) {
      for (size_t to = 0; to < gradient.widths[layer + 1]; ++to) {
        float& weight = example.network.layers[layer][from][to];
        const float usual = weight;
        const double high = weight = usual + 1e-4F;
        const double above = half_squared_error(example.network, example.rows);
        const double low = weight = usual - 1e-4F;
        const double slope =
            (above - half_squared_error(example.network, example.rows)) / (high - low);
        weight = usual;
        assert_true(std::abs(gradient.layers[layer][from][to] - slope) <
                    1e-4 * (1 + std::abs(slope)));
      }
    }
  }
}

// By hand: the means are 0.2 and then 0.08, over 0.1 and 0.19, and the peaks 2 and then 1.998.
void adamax_steps_by_the_mean_slope_over_the_peak(void** /*state*/) {
  const std::vector<size_t> widths{1, 1};
  Network network(widths);
  Network gradient(widths);
  Adamax adamax(widths);
  for (const float slope : {2.0F, -1.0F}) {
    gradient.layers[0][0][0] = slope;
    adamax.step(gradient, 0.5, network);
  }
  assert_true(std::abs(network.layers[0][0][0] + 0.5 * (1 + 0.08 / 0.19 / 1.998)) < 1e-6);
  assert_true(network.layers[0][1][0] == 0);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(outputs_are_those_of_the_plain_sums),
      cmocka_unit_test(the_gradient_is_that_of_central_differences),
      cmocka_unit_test(adamax_steps_by_the_mean_slope_over_the_peak),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
