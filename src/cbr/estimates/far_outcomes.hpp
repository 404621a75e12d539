// Outcomes that lie far from the others: errors and codes for missing, unless the cases that are
// most like theirs bear them out.
#pragma once

#include <utility>
#include <vector>

#include "cbr/case_base.hpp"

namespace odx {

// The cases behind a neighbourhood, each with its share of the k places.
using CaseShares = std::vector<std::pair<uint32_t, double>>;
CaseShares shares_of_cases(const Index& index, const Neighbourhood& found,
                           const Exclusion& exclusion, size_t k);

// Notes what look like codes for missing among `outcomes`, which is by case. Returns those to leave
// out: the far ones that no neighbours bear out.
std::vector<double> stray_codes(const Schema& schema, const CaseBase& base,
                                const std::vector<double>& outcomes, Context& context);

// `outcomes` with the far ones drawn in, as far as their neighbours allow. A note counts them.
std::vector<double> drawn_in(const Schema& schema, const CaseBase& base,
                             const std::vector<double>& outcomes, Context& context);

}  // namespace odx
