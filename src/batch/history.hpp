// Judges the rows of a batch by their patients' records, in the whole table and in the model.
#pragma once

#include "batch/batch.hpp"
#include "detectors/cells/findings.hpp"
#include "detectors/history/patient_judge.hpp"
#include "model/row_judge.hpp"

namespace odx {

// A line of a long table, or a row of a wide one that has a history. It is valid
// during the call that receives it.
class RowInHistory {
 public:
  struct Record {
    const Model& model;
    PatientJudge judge;
    std::vector<Line> lines;
  };
  struct WideRow {
    RowJudge* judge = nullptr;
    const Rows* table = nullptr;
    uint32_t position = 0;
    Exclusion exclusion{};
    uint32_t depth = 0;  // of its categories, if no number has a history

    const double* cells() const { return (*table->values)[position]; }
  };
  // `own` are the row's lines that are judged here.
  RowInHistory(const Record& record, const Positions& own, WideRow wide);

  const Verdict& verdict() const { return verdict_; }
  // The same, and whether the visit is this patient's, which costs as much again.
  Verdict verdict_with_identity() const;
  double mismatch() const { return own_.empty() ? missing_real : record_.judge.mismatch(own_[0]); }
  // A cell is a feature of a wide row, or 0 for a long table's line.
  size_t cells() const { return ratios_.size(); }
  bool has_history(size_t cell) const { return line_of(cell) >= 0 || category_of(cell) != nullptr; }
  // The cell's part of the score.
  double contribution(size_t cell) const;
  // These three are for a cell that has a history.
  double deviation(size_t cell) const;
  CellFinding expect(size_t cell) const;
  // The same with the range, which takes several times as long.
  CellFinding describe(size_t cell) const;
  // The cells that account for a flag, the leading one first; those carried forward; and with `all`
  // the others.
  std::vector<CellFinding> findings(bool all) const;

 private:
  int64_t line_of(size_t cell) const;
  // Null unless the patient's other rows are the main reason to doubt the cell.
  const CategoryVerdict* change_of(size_t cell) const;
  // The same, or a category that they bear out.
  const CategoryVerdict* category_of(size_t cell) const;
  bool can_diagnose(size_t cell) const { return line_of(cell) >= 0 || change_of(cell) != nullptr; }
  CellFinding diagnose_change(const CategoryVerdict& change) const;
  CellFinding diagnose_cell(size_t cell) const;
  std::vector<CellFinding> errors() const;

  const Record& record_;
  const Positions& own_;
  WideRow wide_;
  RowEvidence evidence_;
  mutable std::optional<std::vector<CategoryVerdict>> borne_out_;  // once asked for
  std::vector<double> ratios_;
  double total_ = 0;
  uint32_t leading_ = 0;
  Verdict verdict_;
};

// The lines of a long table whose results are outside their tests' limits.
std::vector<CellFinding> breached_lines(const Schema& schema, const Rows& rows);

// Calls use(row of the batch, what is found), from any thread, for each row that history judges. It
// does nothing if the model has none.
void judge_by_history(const Model& model, const Batch& batch, const Context& context,
                      const std::function<void(size_t row, const RowInHistory& found)>& use);

// For the fit: judges every training row.
TrainingVerdicts judge_training_rows(const Model& model, const Context& context);
// What that found for one row; nothing if history does not judge it. A whole verdict also says
// whether the visit is its patient's.
std::optional<Verdict> recalled_verdict(const Model& model, size_t row, bool is_whole);

}  // namespace odx
