// How a number goes wrong. An error's density is set against the clean model's, and the same terms
// tell which kind of error is the likeliest and what the value should have been.
#pragma once

#include "base/matrix.hpp"
#include "detectors/cells/number_scale.hpp"
#include "detectors/cells/prediction.hpp"

namespace odx {

// The chance that any one cell is wrong, before it is looked at.
constexpr double error_rate = 0.001;

enum class Slip : uint8_t { stray, decimal, unit, digits, code };

// The density on its scale of the errors that could have given `value`.
double error_density(double value, const Scaled& scaled, const NumberScale& scale,
                     const Prediction& prediction);

// The share of errors that have nothing to do with the true value.
constexpr double stray_share = 0.4;

// Half of those look like the column's own values, as another patient's would: Student's t with 3
// degrees of freedom. Half may lie anywhere: a Cauchy distribution four spreads wide.
inline double stray_density(double z) {
  const double own = 1 / (1 + z * z * (1.0 / 6));
  return stray_share * (0.25990 * own * own + 0.07958 / (1 + z * z / 16)) / 2;
}

// How much better an error explains `value` than `clean`, the clean model's density there.
ODX_LANEWISE double error_ratio(double value, const Scaled& scaled, const NumberScale& scale,
                                const Prediction& prediction, double clean) {
  // A value that the clean model explains twice as well as a stray one needs no closer look.
  const double stray = stray_density(scaled.z);
  return (stray < clean / 2 ? stray : error_density(value, scaled, scale, prediction)) / clean;
}

struct Diagnosis {
  Slip slip = Slip::stray;  // the likeliest of the others, unless no other can give the value
  bool is_clear = false;    // whether that is more likely than not
  double suggestion =
      missing_real;  // if one correction is clearly the likeliest, and fits the grid
};
// Given that `value` is wrong.
Diagnosis diagnose(double value, const NumberScale& scale, const Prediction& prediction);

}  // namespace odx
