// Which columns speak for the leading class of a row, and which for the runner-up.
#pragma once

#include "cbr/case_base.hpp"

namespace odx {

// One row's side of the argument. The matrices of a whole batch are in Support.
struct Contest {
  int32_t best = missing_code;
  int32_t runner_up = missing_code;
  Positions precedents;  // the nearest cases of `best`, as rows of the model
  Positions rivals;      // and of the runner-up
};

struct Support {
  std::vector<Contest> contests;
  // By row and feature: above 0 for `best`. Missing for a row that has no contest.
  Matrix amounts;
};

// `decisions` has the shares of `queries`, whose exclusions count among all the model's rows.
Support find_support(const CaseBase& base, const Queries& queries, const Decisions& decisions,
                     const Context& context);

// The median of a numeric feature among `rows`, or the commonest category; missing if none has it.
double typical_cell(const Matrix& values, const Positions& rows, size_t feature, bool categorical);

}  // namespace odx
