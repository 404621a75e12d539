// What the cell model has to say of a cell: what it expected, and what kind of fault it may be.
#pragma once

#include <vector>

#include "detectors/cells/cell_judge.hpp"

namespace odx {

enum class FindingKind : uint8_t {
  decimal,
  unit,
  digits,
  swapped,
  code,
  limit,
  date_order,
  duplicate,
  carried_forward,
  conflict,
  extreme,
  none
};

struct CellFinding {
  uint32_t row = 0;
  uint32_t feature = 0;
  FindingKind kind = FindingKind::none;
  double value = missing_real;  // a category is its code, here and below
  double expected = missing_real;
  double low = missing_real;  // the ends of a 95% interval
  double high = missing_real;
  double p_value = missing_real;
  double evidence = missing_real;  // the log Bayes factor for an error in this cell
  double suggestion = missing_real;
  int32_t partner = -1;  // the feature that it conflicts with, or that bears it out
  double support = 0;    // how many other patients the expectation rests on
};

FindingKind kind_of(Slip slip);

// Of a cell that is present in the row last judged. It has no kind.
CellFinding describe_cell(const CellJudge& judge, uint32_t feature);

// The cells that account for a flagged row, beginning with `leading`, which are listed whatever
// the model makes of them. It leaves `judge` as it was.
std::vector<CellFinding> diagnose_row(CellJudge& judge, const double* row, size_t fold,
                                      const Positions& leading);

}  // namespace odx
