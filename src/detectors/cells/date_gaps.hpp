// A date says little by itself, and much beside an earlier one. So the cell model sees a date that
// follows another in nearly every row as the days between the two.
#pragma once

#include <vector>

#include "dataset/scaling.hpp"

namespace odx {

struct DateGaps {
  std::vector<int32_t> since;  // by feature: the date that it follows most closely, or -1

  static DateGaps fit(const Matrix& rows, const Scaling& scaling);
  // Within one day there is no order, since only one of the two may have its time.
  static double between(double earlier, double later) {
    return std::floor(earlier) == std::floor(later) ? std::max(later - earlier, 0.0)
                                                    : later - earlier;
  }
  bool follows(size_t j) const { return since[j] >= 0; }
  // What is taken off feature j of `row`.
  double origin(const double* row, size_t j) const { return follows(j) ? row[since[j]] : 0; }
  void apply(const double* row, double* gaps) const {
    for (size_t j = 0; j < since.size(); ++j)
      gaps[j] = follows(j) ? between(row[since[j]], row[j]) : row[j];
  }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.since);
    for (const int32_t other : self.since)
      archive.require(other < static_cast<int64_t>(self.since.size()));
  }
};

}  // namespace odx
