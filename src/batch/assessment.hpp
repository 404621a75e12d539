// Sends each row of a batch to the detector of its group.
#pragma once

#include <vector>

#include "batch/batch.hpp"
#include "explain/explanations.hpp"

namespace odx {

// Null if the row has no group, or its group no detector.
const CalibratedDetector* detector_of(const Model& model, const Rows& rows, size_t row);

// The rows of a batch that belong to one fitted group, and have values.
struct GroupQueries {
  const Group* group;
  Positions rows;  // within the batch
  Queries queries;
};
// Calls use(part, its context) for each such group, from any thread. `leave_twin_out` is as in
// Batch::queries.
void for_each_group(const Model& model, const Batch& batch, bool leave_twin_out,
                    const Context& context,
                    const std::function<void(const GroupQueries&, const Context&)>& use);

// One verdict a row, by its history where it has one. A value outside its limits always flags its
// row. Training rows cost next to nothing. Only with `leading`, which it fills, are the
// verdicts whole: they then say whether each visit is its patient's.
std::vector<Verdict> judge(const Model& model, const Batch& batch, const Context& context,
                           LeadingFindings* leading = nullptr);

// The same, with each row by itself.
std::vector<Verdict> judge_alone(const Model& model, const Batch& batch, const Context& context);

// The counts of the training rows' verdicts.
Tally training_tally(const Model& model);

// Verdicts with each feature's part in them.
Explanations explain_rows(const Model& model, const Batch& batch, const Context& context);

// The two cutoffs that go with each deviation of a wide table, which are on its scale.
class CellCutoffs {
 public:
  CellCutoffs(const Model& model, const Rows& rows, const Explanations& explanations,
              const Levels& levels, const Context& context);
  // Missing for a row with no detector.
  const double* of(size_t row, size_t feature) const;

 private:
  const Rows& rows_;
  const Explanations& explanations_;
  Levels normal_;
  std::vector<Cutoffs> by_group_;
};

}  // namespace odx
