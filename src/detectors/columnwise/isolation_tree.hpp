// Trees of random cuts (Liu, Ting and Zhou, 2008).
#pragma once

#include <vector>

#include "base/context.hpp"
#include "base/ranges.hpp"
#include "detectors/columnwise/float_lanes.hpp"

namespace odx {

// The nodes, level after level. A cut has two children, and a gap goes to the first.
struct IsolationTree {
  static constexpr int32_t leaf = -1;

  std::vector<int32_t> columns;
  std::vector<float> cuts;
  std::vector<uint8_t> higher_first;  // whether the first child has the values above the cut
  Positions sizes;                    // how many sampled rows came to the node

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.columns, self.cuts, self.higher_first, self.sizes);
  }
};

struct ForestPlan {
  size_t trees = 0;
  size_t sample_size = 0;       // at least 2
  std::vector<double> weights;  // by column: in proportion to its chance of being cut
};

// That of a balanced tree. A row that is not alone by then is no outlier.
size_t depth_limit(size_t sample_size);

// `columns` has one row a column. Each tree takes its sample from `rows`, which are at least two.
std::vector<IsolationTree> grow_trees(const FloatRows& columns, const Positions& rows,
                                      const ForestPlan& plan, const Context& context);

}  // namespace odx
