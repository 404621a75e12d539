// Goes through a batch patient by patient, with all the rows that each has in the whole table.
#pragma once

#include "batch/batch.hpp"

namespace odx {

struct BatchPatient {
  const Rows& table;         // the whole one that the batch came from
  PositionLists::List rows;  // the patient's, in that table
  int32_t stored;            // the patient's first row in the model, if the table is new; else -1
  // The rows that are asked about, each as its position in the table and then in the batch.
  std::vector<std::pair<uint32_t, uint32_t>> asked;
};

// Each worker calls `make_user` for a function, and that for some of the patients. A row with no id
// is a patient of its own.
using PatientUser = std::function<void(const BatchPatient&)>;
void for_each_patient(const Model& model, const Batch& batch, const Context& context,
                      const std::function<PatientUser()>& make_user);

// The rows of the batch that repeat an earlier row of the same patient in every cell that is read.
Positions duplicate_rows(const Model& model, const Batch& batch, const Context& context);

}  // namespace odx
