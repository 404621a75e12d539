// Proposes candidates for one query at a time in few dimensions, through nanoflann.
#pragma once

#include <memory>

#include "search/copies.hpp"
#include "search/kernels.hpp"

namespace odx::search {

class KdTree {
 public:
  // Whether it beats the tile search: for one complete row that wants few neighbours in few axes,
  // all regular.
  static bool is_quicker(const PointSet& point_set, const Kernels& kernels, const Matrix& queries,
                         const Reach& reach);

  // There is at least one point, and no gap. `copies` must outlive this.
  KdTree(Metric metric, const Matrix& rows, const Copies& copies);
  KdTree(KdTree&&) noexcept;
  ~KdTree();

  // Replaces `points` with candidates for a query for which this is quicker.
  void propose(const double* query, const Exclusion& exclusion, const Reach& reach,
               Positions& points) const;

 private:
  struct Trees;
  std::unique_ptr<Trees> trees_;
};

}  // namespace odx::search
