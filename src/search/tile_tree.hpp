// The distinct points in a tree of boxes, whose leaves are tiles.
#pragma once

#include <vector>

#include "search/copies.hpp"
#include "search/frame.hpp"
#include "search/splits.hpp"

namespace odx::search {

// Writes `count` embedded rows as columns.
void fill_columns(size_t axes, const float* const* rows, size_t count, Column* columns);

class TileTree {
 public:
  // There is at least one point and one axis.
  TileTree(const PointSet& point_set, const Kernels& kernels, const Copies& copies, bool may_rotate,
           const Context& context);

  const Frame& frame() const { return frame_; }
  const Node& node(uint32_t number) const { return splits_.nodes[number]; }
  Box box(uint32_t node) const {
    return {&boxes_[node * frame_.axes()], narrow_boxes_.data() + node * frame_.layout().pairs,
            static_cast<int32_t>(node)};
  }
  const Positions& leaf_nodes() const { return splits_.leaves; }
  const Leaf& leaf(size_t number) const { return leaves_[number]; }
  // The patient of all of a node's rows, or -1.
  int32_t sole_patient(uint32_t node) const {
    return sole_patients_.empty() ? -1 : sole_patients_[node];
  }
  // The node of the leaf where an embedded row belongs.
  uint32_t locate(const float* row) const;

 private:
  void fill_leaf(size_t number, const float* embedded, const Kernels& kernels,
                 const Copies& copies);
  void join_boxes();
  void find_sole_patients();
  void narrow_box(size_t node);

  Frame frame_;
  Splits splits_;
  Array<Extent<float>> boxes_;
  Array<Extent<int32_t>> narrow_boxes_;
  Array<Leaf> leaves_;
  Array<Column> values_;
  Array<PairColumn> narrow_values_;
  Array<Across<uint32_t>> points_;
  Array<Across<int32_t>> patients_;
  std::vector<int32_t> sole_patients_;
};

}  // namespace odx::search
