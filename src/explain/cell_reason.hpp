// The sentence and the key of a finding.
#pragma once

#include <array>

#include "detectors/cells/findings.hpp"
#include "explain/explanations.hpp"

namespace odx {

// The names of the values of FindingKind, but for `none`.
inline constexpr std::array<const char*, 11> finding_kinds = {
    "decimal",    "unit",      "digits",          "swapped",  "code",   "limit",
    "date_order", "duplicate", "carried_forward", "conflict", "extreme"};

// What is wrong with a cell of `rows`, in one sentence. `detector` is what it was judged against.
std::string cell_reason(const Schema& schema, const Rows& rows, const CellFinding& finding,
                        const CalibratedDetector* detector, const Wording& wording);

// Stands for this value of this patient at this time, whatever the model and the order of the rows.
// Where the row has no id, its other cells stand for the patient. People keep keys, so they never
// change.
std::string cell_key(const Schema& schema, const Rows& rows, const CellFinding& finding);
// The same for a whole row, which the report lists where no cell is at fault.
std::string row_key(const Schema& schema, const Rows& rows, size_t row);

}  // namespace odx
