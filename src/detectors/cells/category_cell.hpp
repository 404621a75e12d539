// Predicts a categorical cell from the one other column that tells most about it.
#pragma once

#include <algorithm>
#include <vector>

#include "detectors/population.hpp"

namespace odx {

// One more than the largest code in a categorical column.
size_t level_count(const Matrix& values, size_t feature);

// Sorts a column's cells into a few bins, of which 0 is for the missing ones.
struct Binning {
  uint32_t feature = 0;
  std::vector<double> edges;  // a cell's bin is 1 plus the number of edges below it

  Binning() = default;
  Binning(const Matrix& sample, uint32_t column, bool categorical);
  size_t size() const { return edges.size() + 2; }
  size_t of(const double* row) const {
    if (is_missing(row[feature])) return 0;
    return 1 + (std::lower_bound(edges.begin(), edges.end(), row[feature]) - edges.begin());
  }
};

struct CategoryCell {
  uint32_t feature = 0;
  Binning partner;
  Matrix counts;  // a row for each bin of the partner, or none; then one for all the rows
  std::vector<double> totals;  // by row of `counts`
  Positions commonest;

  // One for each categorical column of `district`, with a partner from the same.
  static std::vector<CategoryCell> fit(const Population& population, const Matrix& sample,
                                       const Positions& district, const Context& context);

  // The chance of the row's category, with one such row left out of the counts.
  double chance(const double* row) const;
  // The row of `counts` that the expected category comes from.
  size_t line(const double* row) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.partner.feature, self.partner.edges, self.counts, self.totals,
            self.commonest);
    const size_t lines = self.counts.rows();
    archive.require((lines == 1 || lines == self.partner.size() + 1) &&
                    self.totals.size() == lines && self.commonest.size() == lines);
  }
};

}  // namespace odx
