// The empirical distributions of the columns, and the parts that they give to cells under COPOD and
// ECOD. Tied values count in full on both sides.
#pragma once

#include <array>
#include <optional>

#include "detectors/columnwise/margins.hpp"
#include "detectors/columnwise/ranks.hpp"

namespace odx {

enum class TailRule : uint8_t { copod, ecod };

class Tails {
 public:
  // One column a training row.
  struct Parts {
    Matrix own;  // one row a feature; missing where the cell is
    // As if the row's patient were not among the training rows; each row sums some features.
    Matrix held_out;
  };

  // Keeps a reference to the rows, and gives their `parts`.
  Tails(const ReferenceRows& reference, TailRule rule, Parts& parts, const Context& context);

  const Margins& margins() const { return margins_; }
  size_t patients() const { return patients_; }
  // Missing for a gap. A value that a training patient may have had in the fit goes by its
  // rank alone, as it did there.
  double part(size_t feature, double value, bool is_known_patient) const;

 private:
  struct Distribution {
    Ranks ranks;
    int skew = 0;
  };
  struct Visits {
    std::vector<Positions> rows;      // of each patient who has several
    std::vector<uint8_t> has_others;  // by row
  };
  struct Workspace {
    ColumnRanker ranker;
    Array<std::array<double, 2>> parts;
  };
  // Of the values that a cell is held against.
  struct Counts {
    uint32_t below;
    uint32_t at_or_below;
    uint32_t all;
  };

  Visits repeated_patients() const;
  // `left_out` if the counts lack the value itself: with its patient's other rows, or no_patient.
  double part(size_t feature, double value, const Counts& counts,
              std::optional<int64_t> left_out) const;
  // For each distinct value, its part with and without one of the rows that have it; lastly a
  // gap's.
  void tabulate(size_t j, Array<std::array<double, 2>>& parts) const;
  // `own` comes with the column's values, and `held_out` is added to.
  void learn_column(size_t j, const Visits& visits, Workspace& space, double* own,
                    double* held_out);

  const ReferenceRows& reference_;
  TailRule rule_;
  Margins margins_;
  std::vector<Distribution> columns_;
  std::vector<double> logs_;  // of each count, and 0 for none
  size_t patients_ = 0;
};

}  // namespace odx
