// The part of a model that follows patients over time, and how rows become its lines.
#pragma once

#include <optional>
#include <vector>

#include "detectors/history/categories.hpp"
#include "detectors/history/history_model.hpp"
#include "schema/schema.hpp"

namespace odx {

struct Model;
struct FitOptions;

// What history made of each training row in the fit, so that their scores cost nothing later.
struct TrainingVerdicts {
  Array<double> scores;      // missing for a row that history does not judge
  Array<double> mismatches;  // as PatientJudge::mismatch gives them
  Array<int32_t> leading;    // the feature of the largest ratio; none in a long table

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.scores, self.mismatches, self.leading);
  }
};

struct PatientHistory {
  HistoryModel model;
  std::vector<SteadyColumn> categories;
  // Of a wide table, whose rows are flagged as wholes: from their cells' mean ratio.
  DepthCalibration rows;
  std::optional<double> alpha;  // unless a share of the rows is to be flagged
  double threshold = 0;         // the least score that is flagged
  size_t judged = 0;            // of the training rows
  size_t flagged = 0;
  TrainingVerdicts training;

  // Nothing for a wide table whose rows are each judged alone. It has no threshold or verdicts yet.
  static std::optional<PatientHistory> fit(const Model& model, const FitOptions& options,
                                           const Context& context);
  bool suits(const Model& owner) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.model, self.rows, self.alpha, self.threshold, self.judged, self.flagged,
            self.training);
    if (archive.has_version(2)) archive(self.categories);
  }
};

// Appends a row's lines, with `tag` for their Line::row. In a wide table those are its
// measurements, and each feature in each group is a test. Categories, piles and dates make none.
void add_lines(const Model& model, const Rows& rows, uint32_t row, uint32_t tag,
               std::vector<Line>& lines);
// The feature of a wide table that a line is of; in a long table, its test.
uint32_t feature_of(const Schema& schema, const Line& line);

// Appends these rows of one patient.
void add_rows(const Rows& rows, PositionLists::List chosen, bool is_stored,
              std::vector<PatientRow>& patient);
// Of the model's patient who begins at the row `first`.
std::vector<PatientRow> rows_of_patient(const Model& model, uint32_t first);

}  // namespace odx
