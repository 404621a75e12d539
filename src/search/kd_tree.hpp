// Proposes candidates for one query at a time in few dimensions, through nanoflann.
#pragma once

#include <memory>

#include "search/copies.hpp"
#include "search/kernels.hpp"

namespace odx::search {

class KdTree {
 public:
  // Whether there are few axes, all regular.
  static bool suits(const PointSet& point_set);

  // There is at least one point, and no gap. The arguments must outlive this.
  KdTree(Metric metric, const Matrix& rows, const Copies& copies);
  KdTree(KdTree&&) noexcept;
  ~KdTree();

  // Replaces `points` with candidates for a query that has no gap.
  void propose(const double* query, const Exclusion& exclusion, const Reach& reach,
               Positions& points) const;

 private:
  struct Trees;
  std::unique_ptr<Trees> trees_;
};

}  // namespace odx::search
