// Predicts a category, or a flag that is stored as a number, from one other column.
#pragma once

#include <algorithm>
#include <vector>

#include "base/quantiles.hpp"
#include "dataset/reference_rows.hpp"

namespace odx {

// Sorts a column's cells into a few bins, of which 0 is for the missing ones.
struct Binning {
  uint32_t feature = 0;
  std::vector<double> edges;  // a cell's bin is 1 plus the number of edges below it

  Binning() = default;
  Binning(const Matrix& sample, uint32_t column, bool is_discrete);
  size_t size() const { return edges.size() + 2; }
  size_t of(const double* row) const {
    if (is_missing(row[feature])) return 0;
    return 1 + count_below(edges, row[feature]);
  }
};

struct CategoryCell {
  uint32_t feature = 0;
  std::vector<double> levels;  // the values that the training rows have, ascending
  Binning partner;
  Matrix counts;  // a row for each bin of the partner, or none; then one for all the rows
  std::vector<double> totals;  // by row of `counts`
  Positions commonest;

  // For each such column of `district`: one whose partner, from the same district, tells most about
  // it, and a few whose partners rule one of its levels out, as being male rules out pregnancy.
  static std::vector<CategoryCell> fit(const ReferenceRows& reference, const Matrix& sample,
                                       const Positions& district, const Context& context);

  // The position of the row's value among the levels, or their number.
  size_t level(const double* row) const;
  // The chance of that value, with one such row left out of the counts.
  double chance(const double* row) const;
  // The row of `counts` that the expected value comes from.
  size_t line(const double* row) const;
  // Whether a stored one is of these rows, so that each category that it expects has a label.
  bool suits(const ReferenceRows& reference) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.levels, self.partner.feature, self.partner.edges, self.counts,
            self.totals, self.commonest);
    const size_t lines = self.counts.rows();
    archive.require((lines == 1 || lines == self.partner.size() + 1) &&
                    self.counts.columns() == self.levels.size() && self.totals.size() == lines &&
                    self.commonest.size() == lines &&
                    *std::max_element(self.commonest.begin(), self.commonest.end()) <
                        self.levels.size());
  }
};

}  // namespace odx
