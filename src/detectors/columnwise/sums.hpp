// What the methods share whose score rests on a sum of one part for each column.
#pragma once

#include <optional>
#include <vector>

#include "base/options.hpp"
#include "calibration/calibration.hpp"
#include "dataset/reference_rows.hpp"

namespace odx {

// A sum over fewer cells is smaller and varies less. This gives it the mean and the variance of the
// sum over all of them, so that rows with gaps are flagged about as often as complete ones.
class GapStretch {
 public:
  static constexpr size_t enough_rows = 2000;

  GapStretch() = default;
  // `parts` has one row a feature and one column a training row, and is missing where the cell is.
  GapStretch(const Matrix& parts, const Context& context);

  // `sum` is over the cells that `values` has. Without gaps it comes back unchanged.
  double whole(double sum, const double* values) const;
  bool suits(size_t width) const { return means_.size() == width; }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.means_, self.deviations_, self.correlation_);
    const auto is_moderate = [](double figure) { return std::abs(figure) <= 1e130; };
    archive.require(self.means_.size() == self.deviations_.size() && self.correlation_ >= 0 &&
                    self.correlation_ <= 1 && all_of(self.means_, is_moderate) &&
                    all_of(self.deviations_, is_moderate));
  }

 private:
  std::vector<double> means_;
  std::vector<double> deviations_;
  double correlation_ = 0;  // between two parts, on average
};

// Gives each feature its share of `score`, in proportion to its part, which is not negative. If no
// part is above 0, the cells that the row has share equally.
void share_out(double score, const double* parts, const double* values, const Scaling& scaling,
               double* contribution);

double largest_weight(const Scaling& scaling);

// The option `sample_size`, which is at least 2.
size_t read_sample_size(Options& options, size_t usual);

// From the scores that training rows get when their patient is left out, one for each row, and
// missing for a row that has none. Gives nothing if no row that can be judged has one.
std::optional<Calibration> calibrate_held_out(const ReferenceRows& reference,
                                              std::vector<double> scores, const ScoreShape& shape);

}  // namespace odx
