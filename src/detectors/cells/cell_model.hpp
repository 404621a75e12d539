// The model of a row's cells that gmm and auto share. It gives each cell a predictive distribution
// from the row's others. docs/methods.md has the formulas.
#pragma once

#include <vector>

#include "dataset/reference_rows.hpp"
#include "detectors/cells/block.hpp"
#include "detectors/cells/date_gaps.hpp"

namespace odx {

struct CellModel {
  // By feature.
  std::vector<ColumnModel> columns;
  std::vector<StateTree> trees;  // empty for a column of one state
  std::vector<uint8_t> is_watched;
  DateGaps dates;
  std::vector<double> weights;  // relative to the median feature's; 0 leaves it out

  std::vector<Block> blocks;

  static CellModel fit(const ReferenceRows& reference, const PatientSample& sample,
                       const Context& context);
  bool suits(const ReferenceRows& reference) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.columns, self.trees, self.is_watched, self.dates, self.weights, self.blocks);
  }
};

// Some places in the sample. Judged in this order, they find their fold's model in the cache.
Positions in_order_of_folds(const PatientSample& sample, size_t begin, size_t end);

}  // namespace odx
