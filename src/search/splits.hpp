// Splits embedded points into the nodes of a tree whose leaves fit a tile.
#pragma once

#include <cstdint>
#include <vector>

#include "base/context.hpp"
#include "search/tile.hpp"

namespace odx::search {

struct Node {
  uint32_t begin = 0;  // its points, as places in the tree's order
  uint32_t end = 0;
  uint32_t parent = 0;
  uint32_t upper = 0;  // the second child, or 0 in a leaf; the first child is the next node
  uint32_t leaf = 0;   // a leaf's number
  uint32_t axis = 0;
  float cut = 0;
  float stand_in = 0;  // where a missing cell goes

  size_t size() const { return end - begin; }
  bool is_leaf() const { return size() <= tile_width; }
  bool is_above(float value) const { return (std::isnan(value) ? stand_in : value) >= cut; }
};

struct Splits {
  std::vector<Node> nodes;  // each before its children
  Positions order;          // of the points
  Positions leaves;         // their nodes
};

// `embedded` holds `count` points, row after row.
Splits split_points(const Layout& layout, const float* embedded, size_t count,
                    const Context& context);

}  // namespace odx::search
