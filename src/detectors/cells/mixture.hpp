// A mixture of multivariate Student's t distributions over a block of columns. Lane 0 is one
// distribution fitted to all the rows; the other lanes are the mixture's components.
#pragma once

#include <vector>

#include "detectors/cells/lanes.hpp"

namespace odx {

// Heavy enough in the tails that an odd row pulls little on a component.
constexpr size_t row_freedom = 10;
// No relation between columns is taken to be tighter than this share of a variance.
constexpr double least_variance = 1e-6;

// A symmetric matrix is kept as its lower triangle, row after row.
constexpr size_t triangle_size(size_t width) { return width * (width + 1) / 2; }
constexpr size_t triangle_place(size_t a, size_t b) {
  return triangle_size(std::max(a, b)) + std::min(a, b);
}

// Inverts each lane's positive definite triangle by sweeping. Returns the determinant of lane 0
// over that of each lane. `line` is scratch space for one row.
ODX_LANEWISE Lanes invert(Lanes* triangle, size_t width, Lanes* line) {
  Lanes ratio = every_lane(1);
  for (size_t k = 0; k < width; ++k) {
    for (size_t a = 0; a < width; ++a) line[a] = triangle[triangle_place(a, k)];
    const Lanes inverse = 1 / line[k];
    ratio = lesser(ratio * (line[k][0] * inverse), every_lane(1e130));
    Lanes* row = triangle;
    for (size_t a = 0; a < width; row += ++a) {
      const Lanes factor = line[a] * inverse;
      for (size_t b = 0; b <= a; ++b) row[b] -= factor * line[b];
    }
    for (size_t a = 0; a < width; ++a) triangle[triangle_place(a, k)] = line[a] * inverse;
    triangle[triangle_place(k, k)] = 0 - inverse;
  }
  for (size_t at = 0; at < triangle_size(width); ++at) triangle[at] = 0 - triangle[at];
  return ratio;
}

struct Mixture {
  std::vector<Lanes> mean;
  std::vector<Lanes> covariance;  // a triangle
  Lanes squared_share{};

  // These follow from the rest, by `derive`.
  std::vector<Lanes> precision;  // row after row
  Lanes squared_scale{};  // the squared share times the precision's determinant, in proportion

  size_t width() const { return mean.size(); }
  void derive();

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.mean, self.covariance, self.squared_share);
    archive.require(self.width() <= widest &&
                    self.covariance.size() == triangle_size(self.width()));
    if constexpr (!std::is_const_v<Self>) self.derive();
  }

  static constexpr size_t widest = 32;
};

}  // namespace odx
