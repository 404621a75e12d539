// Finds the column that names the patient, and the one that orders a patient's rows in time.
#pragma once

#include "schema/records/survey.hpp"

namespace odx {

// One column if the choice is clear; otherwise none, or those between which it is open.
Positions patient_columns(Survey& survey);

// The column that is named for the patient, and has another id in each row.
std::optional<uint32_t> column_of_single_patients(Survey& survey);

// The columns of people's names that repeat. They would tell the patients, but are never shown.
Positions repeated_names(Survey& survey);

struct TimeSearch {
  const Partition& series;  // the rows that a time should tell apart
  double least_share;  // of their repeats, which a number must tell apart; a date needs half so
  bool spares_features;
  bool spares_dates = false;  // where there are several, which are then watched for their order
};
// As patient_columns.
Positions time_columns(Survey& survey, const TimeSearch& search);

// Where each patient has one visit: the best candidates for its date, which will tell later visits
// from it.
Positions dates_of_only_visits(Survey& survey, const Partition& patients);

}  // namespace odx
