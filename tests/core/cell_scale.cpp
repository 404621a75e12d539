// The curve that straightens a column, on values that span nearly all of a double's range.
#include "detectors/cells/cell_scale.hpp"

#include <cmath>

#include "../trust/support/cmocka.hpp"

namespace {

void expect_finite_and_in_order(const std::vector<double>& ascending) {
  const odx::CellScale scale(ascending);
  double last = -HUGE_VAL;
  for (const double value : ascending) {
    assert_true(std::isfinite(scale.apply(value)) && scale.apply(value) >= last);
    last = scale.apply(value);
  }
}

// The ratio of two such values overflows.
void values_next_to_zero_beside_ordinary_ones_stay_finite(void** /*state*/) {
  for (const int tiny : {4, 30}) {
    std::vector<double> values(40);
    for (int i = 0; i < 40; ++i) values[i] = (i + 1) * (i < tiny ? 1e-320 : 1e6);
    expect_finite_and_in_order(values);
  }
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(values_next_to_zero_beside_ordinary_ones_stay_finite),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
