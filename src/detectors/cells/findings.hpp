// What the cell model has to say of a cell: what it expected, and what kind of fault it may be.
#pragma once

#include <string>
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
  // Only from history. In a long table a feature is a test, and a result may be a word.
  std::string history{};  // "this patient had 77.8 two weeks before"
  double partner_value = missing_real;
  int32_t word = -1;
  int32_t expected_word = -1;
};

// Gives the finding of a suspect number its kind and suggestion, from its value and evidence.
// Returns whether the prediction bears out a value that is not usual.
bool name_number(CellFinding& finding, const NumberScale& scale, const Prediction& prediction,
                 bool is_usual);

// Of a cell that is present in the row last judged. It has no kind.
CellFinding describe_cell(const CellJudge& judge, uint32_t feature);

// The cells that account for a flagged row, beginning with `leading`, which are listed whatever
// the model makes of them. It leaves `judge` as it was.
std::vector<CellFinding> diagnose_row(CellJudge& judge, const double* row, size_t fold,
                                      const Positions& leading);

}  // namespace odx
