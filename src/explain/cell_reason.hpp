// The sentence and the key of a finding.
#pragma once

#include "detectors/cells/findings.hpp"
#include "explain/explanations.hpp"

namespace odx {

// What is wrong with a cell of `rows`, in one sentence. `detector` is what it was judged against.
std::string cell_reason(const Schema& schema, const Rows& rows, const CellFinding& finding,
                        const CalibratedDetector* detector, const Wording& wording);

// Stands for this value of this patient at this time, whatever the model and the order of the rows.
// Where the row has no id, its other cells stand for the patient. People keep keys, so they never
// change.
std::string cell_key(const Schema& schema, const Rows& rows, const CellFinding& finding);

}  // namespace odx
