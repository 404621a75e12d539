// A fitted model: the training rows, a detector for each subgroup, and perhaps a case base.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/lazy.hpp"
#include "cbr/estimates/estimator.hpp"
#include "dataset/lookup.hpp"
#include "dataset/visits.hpp"
#include "model/fit_options.hpp"
#include "model/patient_history.hpp"

namespace odx {

// The rows that are judged against each other: all of them, unless there is `by`.
struct Group {
  Positions rows;  // ascending; rows with no feature at all are in no group
  std::unique_ptr<const CalibratedDetector> detector;  // null if there are too few
};

struct Model {
  std::string options;  // of the fit, as Options::resolved gives them
  std::vector<std::string> notes;
  size_t retained = 0;                 // cases added since the fit
  std::optional<size_t> sampled_from;  // the length of the table that the rows are a sample of
  Schema schema;
  Rows rows;
  std::vector<Group> groups;
  std::shared_ptr<const CaseBase> case_base;  // null without an outcome
  std::optional<PatientHistory> history;      // a long table always has it
  // If the outcome is a measurement. The classes of `case_base` are then its grades.
  std::shared_ptr<const Estimator> estimator;
  // A long table's case base is that of this model, which has one row for each of its visits.
  std::shared_ptr<const Model> of_visits;

  // These follow from the rows.
  Patients patients;
  std::vector<int32_t> place;  // each row's position in its group, or -1
  Lazy<RowFinder> finder;
  Lazy<RowsByPatient> by_patient;
  Visits visits;  // if there is a model of them

  Cases cases() const { return {schema, rows, patients.by_row()}; }
  FitOptions fit_options() const;
  // Whether a row's result depends on its patient's other rows in the same table.
  bool needs_whole_patients() const { return schema.id && history; }
  const RowsByPatient& patient_rows() const {
    return by_patient.get([&] { return RowsByPatient(patients, rows.size()); });
  }
};

// The group of a row, or -1.
inline int32_t group_of(const Rows& rows, size_t row) {
  return rows.group.empty() ? 0 : rows.group[row];
}

// Refuses a model of a long table, for a verb that needs one row a visit.
void require_wide(const Model& model, std::string_view verb);

// Whether a row has a value in any feature that has weight.
bool has_cells(const Schema& schema, const double* row);

// Works out what follows from the model's rows, and which of them each group has.
void arrange(Model& model);
// Without their scaling.
ReferenceRows reference_rows_of(const Model& model, const Group& group);

Model fit(const Table& table, Options& options, Context& context);
// A model of other rows, with the options, scales and weights of `frozen`.
Model refit(const Model& frozen, TrainingSet set, Context& context,
            const Pruning* pruning = nullptr);

}  // namespace odx
