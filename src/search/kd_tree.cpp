#include "search/kd_tree.hpp"

#include <algorithm>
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
  const Matrix& rows;
  const Copies& copies;

  size_t kdtree_get_point_count() const { return copies.points().size(); }
  double kdtree_get_pt(size_t i, size_t axis) const { return rows[copies.points()[i]][axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

namespace {

// A nanoflann result set that keeps ties, and whatever rounding might have kept from being one.
class TieKeeper {
 public:
  using DistanceType = double;
  using IndexType = uint32_t;

  TieKeeper(const Copies& copies, const Exclusion& exclusion, const Reach& reach, bool squared,
            Positions& points)
      : copies_(copies), exclusion_(exclusion), reach_(reach), points_(points) {
    if (reach.kind == Reach::Kind::radius)
      set_limit(squared ? reach.radius * reach.radius : reach.radius);
  }

  double worstDist() const { return limit_; }
  bool addPoint(double key, uint32_t i) {
    uint32_t point = 0;
    uint32_t rows = 0;
    if (key > limit_ || copies_.admit(&copies_.points()[i], 1, exclusion_, &point, &rows) == 0)
      return true;
    points_.push_back(point);
    if (reach_.kind == Reach::Kind::rows ||
        (reach_.kind == Reach::Kind::points && key > underflow)) {
      take_place(key);
    }
    return true;
  }
  static bool full() { return true; }
  size_t size() const { return points_.size(); }
  void sort() {}

 private:
  static constexpr double underflow = 1e-300;

  void set_limit(double key) { limit_ = key * (1 + 10 * tie_tolerance) + underflow; }

  void take_place(double key) {
    nearest_.push_back(key);
    std::push_heap(nearest_.begin(), nearest_.end());
    if (nearest_.size() > std::max<size_t>(reach_.k, 1)) {
      std::pop_heap(nearest_.begin(), nearest_.end());
      nearest_.pop_back();
    }
    if (nearest_.size() >= reach_.k) set_limit(nearest_.front());
  }

  const Copies& copies_;
  const Exclusion& exclusion_;
  const Reach& reach_;
  Positions& points_;
  std::vector<double> nearest_;  // a heap
  double limit_ = std::numeric_limits<double>::infinity();
};

template <class Norm>
using TreeUnder = nanoflann::KDTreeSingleIndexAdaptor<Norm, PointSource>;

}  // namespace

struct KdTree::Trees {
  Trees(const Matrix& rows, const Copies& copies) : source{rows, copies} {}

  PointSource source;
  std::optional<TreeUnder<nanoflann::L2_Simple_Adaptor<double, PointSource>>> euclidean;
  std::optional<TreeUnder<nanoflann::L1_Adaptor<double, PointSource>>> manhattan;
};

bool KdTree::suits(const PointSet& point_set) {
  constexpr size_t most_axes = 3;
  return point_set.rows->columns() <= most_axes && !any_of(point_set.irregular, is_missing);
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
  points.clear();
  TieKeeper keeper(trees_->source.copies, exclusion, reach, trees_->euclidean.has_value(), points);
  if (trees_->euclidean) {
    trees_->euclidean->findNeighbors(keeper, query, {});
  } else {
    trees_->manhattan->findNeighbors(keeper, query, {});
  }
}

}  // namespace odx::search
