#include "detectors/cells/prediction.hpp"

#include "base/quantiles.hpp"

namespace odx {
namespace {

// P(T > t), which has a closed form for odd degrees of freedom.
double student_tail(double t, uint32_t freedom) {
  constexpr double pi = 3.14159265358979324;
  const double tangent = std::abs(t) / std::sqrt(freedom);
  const double cosine_squared = 1 / (1 + tangent * tangent);
  // The series sums to the angle that is left. Far out, its remainder is summed instead, since the
  // difference would lose every digit.
  const bool is_far = cosine_squared < 0.1;
  double term = tangent * cosine_squared;
  double tail = is_far ? 0 : std::atan2(1, tangent);
  for (uint32_t i = 1; i < (is_far ? freedom + 12 : freedom); i += 2) {
    tail += !is_far ? -term : i >= freedom ? term : 0;
    term *= cosine_squared * (i + 1) / (i + 2);
  }
  return t > 0 ? tail / pi : 1 - tail / pi;
}

ODX_LANEWISE Lanes with_sign_of(const Lanes& other, const Lanes& size) {
  return {(Lanes::Vector)((LaneBits)size.all ^ ((LaneBits)other.all & (1ULL << 63U)))};
}

// P(T < t) for all the components at once. It is exact to 1e-15, which will do for a quantile but
// not for a far tail.
ODX_LANEWISE Lanes student_shares(const Lanes& t, uint32_t freedom) {
  constexpr double pi = 3.14159265358979324;
  const Lanes tangent = lesser(greater(t, 0 - t) * (1 / std::sqrt(freedom)), every_lane(1e100));
  // The arctangent's series, about the middle of the first eighth of the circle.
  constexpr double middle = 0.41421356237309505;
  const Lanes low = lesser(tangent, every_lane(1));
  const Lanes high = greater(tangent, every_lane(1));
  const Lanes off = (low - middle * high) / (high + middle * low);
  const Lanes square = off * off;
  Lanes series{};
#pragma GCC unroll 18
  for (int odd = 35; odd > 0; odd -= 2) series = 1.0 / odd - square * series;
  Lanes angle = pi / 4 + with_sign_of(tangent - 1, pi / 8 - off * series);

  const Lanes cosine_squared = 1 / (1 + tangent * tangent);
  Lanes term = tangent * cosine_squared;
  for (uint32_t i = 1; i < freedom; i += 2) {
    angle += term;
    term *= cosine_squared * ((i + 1.0) / (i + 2));
  }
  return 0.5 + with_sign_of(t, angle * (1 / pi));
}

double share_beyond(const Prediction& prediction, double z, double side) {
  double share = 0;
  for (size_t k = 0; k < lane_count; ++k) {
    if (prediction.weight[k] < Prediction::negligible_weight) continue;
    const double t = side * (z - prediction.location[k]) * prediction.sharpness[k];
    share += prediction.weight[k] * student_tail(t, prediction.freedom);
  }
  return share;
}

}  // namespace

Tail Tail::fit(std::vector<double>& deviations) {
  struct Shape {
    uint32_t freedom;
    double ratio;  // of the 99% quantile of |t| to the 90% one
    double far;    // that 99% quantile
  };
  // None is heavier than the prior, or a column's errors would pass for its tail.
  constexpr std::array<Shape, 3> shapes{
      {{Tail().freedom, 1.847, 3.499}, {11, 1.729, 3.106}, {lightest, 1.681, 2.947}}};
  if (deviations.size() < 3) return {};
  const auto count = static_cast<double>(deviations.size());
  const std::vector<double> found = quantiles(deviations, {0.9, 0.99});
  // On the log scale, an estimate leans on the prior as on so many more cells: for the scale, those
  // that put half a cell past the 99% quantile; for the shape, three.
  const auto leaning = [count](double estimate, double usual, double cells) {
    return usual * std::pow(estimate / usual, count / (count + cells));
  };
  const double ratio = leaning((found[1] + 0.01) / (found[0] + 0.01), shapes[0].ratio, 300);
  const auto shape = std::min_element(shapes.begin(), shapes.end(), [ratio](auto& a, auto& b) {
    return std::abs(a.ratio - ratio) < std::abs(b.ratio - ratio);
  });
  // A coarse column can be predicted exactly, but its next value is not impossible.
  return {leaning(shape->far / std::max(found[1], 1.0), 1, 50), shape->freedom};
}

double Prediction::share_below(double z) const { return share_beyond(*this, z, -1); }
double Prediction::share_above(double z) const { return share_beyond(*this, z, 1); }

// Newton's method, which falls back on halving where the distribution has several modes.
double Prediction::quantile(double probability) const {
  double z = 0;
  with_wide_vectors([&] {
    double low = lane_min(location - 10 / sharpness);
    double high = -lane_min(0 - location - 10 / sharpness);
    z = mean();
    for (int round = 0; round < 60; ++round) {
      const double excess =
          lane_sum(weight * student_shares((z - location) * sharpness, freedom)) - probability;
      (excess > 0 ? high : low) = z;
      const double next = z - excess / density(z);
      if (std::abs(excess) < 1e-3) {
        z = std::clamp(next, low, high);
        return;
      }
      z = next > low && next < high ? next : (low + high) / 2;
    }
  });
  return z;
}

}  // namespace odx
