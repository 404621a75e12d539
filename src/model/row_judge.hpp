// Joins the evidence on a wide row: the cell model's, that of its numbers' history, and that of its
// categories'.
#pragma once

#include <map>

#include "detectors/cells/cell_judge.hpp"
#include "model/model.hpp"

namespace odx {

// Null if the group has no model of its cells.
const CellView* cell_view(const Model& model, int32_t group);

// Whether a wide row that has no number with a history can be judged by that of its categories.
bool has_enough_cells(const Model& model, const Rows& rows, uint32_t row);

// What the patient's other rows make of a category: a change that is the main reason to doubt it,
// or else the value itself, which they bear out.
struct CategoryVerdict : CategoryChange {
  double chance;  // given those rows and the rest of this one
  double support;
  std::pair<double, double> interval;  // missing unless it is coded as a number
};

struct RowEvidence {
  double mean_ratio = missing_real;  // the Bayes factor for one wrong cell
  std::vector<CategoryVerdict> changes;
  CellJudge* cells = nullptr;  // which has just judged the row
  size_t fold = 0;
};

// It is scratch space for one worker.
class RowJudge {
 public:
  RowJudge(const Model& model, const PatientHistory& history);

  void begin_patient(std::vector<PatientRow> rows);
  CategoryJudge& categories() { return categories_; }
  // Of one of the patient's rows. `ratios` has those of its numbers that have a history, and gets
  // the others.
  RowEvidence judge(const Rows& rows, uint32_t row, Exclusion exclusion,
                    std::vector<double>& ratios);
  // The categories of the row last judged that are not in doubt, and that history makes likeliest.
  std::vector<CategoryVerdict> borne_out(const double* row, const RowEvidence& evidence,
                                         const std::vector<double>& ratios);

 private:
  void weigh_changes(const double* row, RowEvidence& evidence, std::vector<double>& ratios) const;
  void weigh_repeats(const double* row, const RowEvidence& evidence, std::vector<double>& ratios);
  double ratio_in(const PatientRow& other, uint32_t feature, const RowEvidence& evidence);

  const Model& model_;
  const std::vector<SteadyColumn>& columns_;
  CategoryJudge categories_;
  std::map<int32_t, CellJudge> judges_;  // by group
  // Of the patient's rows in one group, once they are asked for.
  int32_t group_ = -1;
  std::map<const double*, std::vector<double>> known_ratios_;
  std::map<uint32_t, CategoryJudge::Repeats> known_repeats_;  // by feature
  std::vector<CategoryJudge::Repeats> doubts_;                // by column, with no ratios
};

// For the calibration: the scores of the rows of the patients that `lines` are of, and of those
// who begin at `others` and may have no numbers.
std::vector<HeldOutScore> row_scores(const Model& model, const PatientHistory& history,
                                     std::vector<HeldOutScore> lines, const Positions& others);

}  // namespace odx
