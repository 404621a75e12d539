// The model of a few dozen numeric columns that go together.
#pragma once

#include <vector>

#include "detectors/cells/effects.hpp"
#include "detectors/cells/mixture.hpp"

namespace odx {

// Bounds on the cost of a fit. The early rounds only find the way, and a part of the rows is enough
// for that.
struct Effort {
  size_t widest_block = Mixture::widest;
  size_t rows_for_scales = 400;
  size_t rows_for_start = 2000;
  size_t rows_for_tails = 3000;
  // The components are improved in so many runs of so many rounds, with errors sought between runs.
  int runs = 3;
  int rounds_a_run = 4;

  static Effort for_measurements(size_t count) {
    // In few columns the components overlap, and EM takes longer to part them.
    if (count <= 16) return {};
    if (count <= 200) return {Mixture::widest, 400, 2000, 3000, 2, 3};
    // A cell's cost grows with its block.
    return {16, 200, 1000, 1000, 2, 3};
  }
};

struct Block {
  Positions features;
  std::vector<Indicator> indicators;
  // Without each fold, and then with all.
  std::vector<Matrix> effects;
  std::vector<Mixture> mixtures;

  // What a fit reads.
  struct Training {
    const Matrix& columns;  // the sample's cells, one row a feature
    const PatientSample& sample;
    const std::vector<std::vector<double>>& measured;  // by feature, as ColumnModel::fit gives them
    const std::vector<const BinnedColumn*>& discrete;  // the columns that may have effects
    Effort effort;
  };
  // Also chooses the scale of each of its columns.
  static Block fit(Positions features, const Training& training, std::vector<ColumnModel>& columns,
                   const Context& context);

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.features, self.indicators, self.effects, self.mixtures);
    archive.require(self.effects.size() == fold_count + 1 &&
                    self.mixtures.size() == fold_count + 1);
    for (size_t fold = 0; fold <= fold_count; ++fold) {
      archive.require(self.effects[fold].rows() == self.indicators.size() + 1 &&
                      self.effects[fold].columns() == self.features.size() &&
                      self.mixtures[fold].width() == self.features.size());
    }
  }
};

}  // namespace odx
