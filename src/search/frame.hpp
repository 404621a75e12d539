// The coordinates in which the filter works, and its error bound. docs/dev/search.md proves it.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "search/pca_rotation.hpp"

namespace odx::search {

// Rows are centred, scaled to about 1, clamped, rounded to floats and, where that pays, rotated
// onto their principal axes. These choices bear on speed alone.
class Frame {
 public:
  // `points` are rows of the point set, at least one. Axes with gaps are never rotated.
  Frame(const PointSet& point_set, const Kernels& kernels, const Positions& points,
        bool may_rotate);

  const Layout& layout() const { return layout_; }
  size_t axes() const { return sources_.size(); }
  // Whether the query has every cell that is rotated.
  bool takes(const double* query) const;
  // Writes axes() floats for each of the chosen rows.
  void embed(const Matrix& rows, const uint32_t* chosen, size_t count, float* embedded) const;

  // A query's slack is the most by which a distance from it can be off, beyond a relative error.
  float slack(float norm) const {
    return norm < farthest ? norm * slack_by_norm_ + least_slack : unbounded;
  }
  float narrow_slack() const { return narrow_slack_; }  // more slack, for keys found in 16 bits

  float distance_of(float key) const { return is_squared() ? std::sqrt(key) : key; }
  // No point has a larger key if it is truly as near as some point that the filter puts within
  // `distance`, or tied with it.
  float limit(float distance, float slack) const {
    const float reach = (distance + 2 * slack) * growth_;
    if (!(reach < farthest)) return no_limit;
    return is_squared() ? reach * reach : reach;
  }
  // A true distance, not stretched, in the filter's units.
  float to_filter(double distance) const;

  static constexpr float no_limit = std::numeric_limits<float>::max();

 private:
  struct SampleSummary;

  static constexpr float ceiling = 0x1p50F;  // of a coordinate, so that keys stay finite
  static constexpr float farthest = ceiling / 8;
  static constexpr float least_slack = 1e-16F;  // for squares that underflow
  static constexpr float unbounded = std::numeric_limits<float>::infinity();

  bool is_squared() const { return layout_.metric == Metric::euclidean; }
  void add_other_axes(const Space& space, const SampleSummary& summary);
  void cut_stages(Stage::Kind kind, size_t first, size_t end);
  void choose_step(const Kernels& kernels, const SampleSummary& summary);
  void bound_errors();

  Layout layout_;
  Positions sources_;  // each filter axis's own axis
  std::vector<double> centres_;
  double scale_ = 1;
  PcaRotation rotation_;  // of the first axes
  float slack_by_norm_ = 0;
  float narrow_slack_ = 0;
  float growth_ = 1;
};

}  // namespace odx::search
