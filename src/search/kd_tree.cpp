#include "search/kd_tree.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <limits>
#include <optional>

// Before it throws std::bad_alloc, nanoflann 1.4 prints, which a library in R must not do.
#define fprintf(...) static_cast<void>(0)
#include <nanoflann.hpp>
#undef fprintf

namespace odx::search {

// The distinct points, as nanoflann reads them.
struct PointSource {
  Matrix points;

  size_t kdtree_get_point_count() const { return points.rows(); }
  double kdtree_get_pt(size_t i, size_t axis) const { return points[i][axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

namespace {

// By the number of axes, as measured. The tile search has a dearer start, and gains as the work
// grows.
constexpr std::array<size_t, 4> largest_k = {24, 16, 10, 5};
constexpr std::array<size_t, 4> largest_k_with_wide_vectors = {16, 10, 5, 1};

// A nanoflann result set that keeps ties, and whatever rounding might have kept from being one.
class TieKeeper {
 public:
  using DistanceType = double;
  using IndexType = uint32_t;

  TieKeeper(const Copies& copies, const Exclusion& exclusion, const Reach& reach)
      : copies_(copies), exclusion_(exclusion), reach_(reach) {
    constexpr size_t usual_count = 64;
    met_.reserve(usual_count);
    nearest_.fill(limit_);
  }

  double worstDist() const { return limit_; }
  bool addPoint(double key, uint32_t i) {
    const uint32_t point = copies_.points()[i];
    if (key > limit_ || is_excluded(point)) return true;
    met_.push_back({key, point});
    if (reach_.kind == Reach::Kind::rows || key > underflow) take_place(key);
    return true;
  }
  static bool full() { return true; }
  size_t size() const { return met_.size(); }
  void sort() {}

  // The points that are still within the limit.
  void list(Positions& points) const {
    points.resize(met_.size());
    size_t count = 0;
    for (const Met& each : met_) {
      points[count] = each.point;
      count += each.key <= limit_ ? 1 : 0;
    }
    points.resize(count);
  }

 private:
  struct Met {
    double key;
    uint32_t point;
  };
  static constexpr double underflow = 1e-300;

  bool is_excluded(uint32_t point) const {
    if (exclusion_.row < 0 && exclusion_.patient < 0) return false;
    uint32_t admitted = 0;
    uint32_t rows = 0;
    return copies_.admit(&point, 1, exclusion_, &admitted, &rows) == 0;
  }

  // Sorts the key in with no branch on it.
  void take_place(double key) {
    const size_t k = std::max<size_t>(reach_.k, 1);
    for (size_t place = 0; place < k; ++place) {
      const double held = nearest_[place];
      nearest_[place] = std::min(held, key);
      key = std::max(held, key);
    }
    limit_ = nearest_[k - 1] * (1 + 10 * tie_tolerance) + underflow;
  }

  const Copies& copies_;
  const Exclusion& exclusion_;
  const Reach& reach_;
  std::vector<Met> met_;
  double limit_ = std::numeric_limits<double>::infinity();
  std::array<double, largest_k[0]> nearest_;  // ascending
};

template <class Norm>
using TreeUnder = nanoflann::KDTreeSingleIndexAdaptor<Norm, PointSource>;

}  // namespace

struct KdTree::Trees {
  Trees(const Matrix& rows, const Copies& distinct)
      : source{rows.take(distinct.points())}, copies(distinct) {}

  PointSource source;
  const Copies& copies;
  std::optional<TreeUnder<nanoflann::L2_Simple_Adaptor<double, PointSource>>> euclidean;
  std::optional<TreeUnder<nanoflann::L1_Adaptor<double, PointSource>>> manhattan;
};

bool KdTree::is_quicker(const PointSet& point_set, const Kernels& kernels, const Matrix& queries,
                        const Reach& reach) {
  const auto& largest = kernels.narrows ? largest_k_with_wide_vectors : largest_k;
  const size_t axes = queries.columns();
  return queries.rows() == 1 && axes <= largest.size() && reach.kind != Reach::Kind::radius &&
         reach.k <= largest[axes - 1] && point_set.is_all_regular && !has_missing(queries[0], axes);
}

KdTree::KdTree(Metric metric, const Matrix& rows, const Copies& copies)
    : trees_(std::make_unique<Trees>(rows, copies)) {
  const auto axes = static_cast<int>(rows.columns());
  if (metric == Metric::euclidean) {
    trees_->euclidean.emplace(axes, trees_->source);
  } else {
    trees_->manhattan.emplace(axes, trees_->source);
  }
}

KdTree::KdTree(KdTree&&) noexcept = default;
KdTree::~KdTree() = default;

void KdTree::propose(const double* query, const Exclusion& exclusion, const Reach& reach,
                     Positions& points) const {
  TieKeeper keeper(trees_->copies, exclusion, reach);
  if (trees_->euclidean) {
    trees_->euclidean->findNeighbors(keeper, query, {});
  } else {
    trees_->manhattan->findNeighbors(keeper, query, {});
  }
  keeper.list(points);
}

}  // namespace odx::search
