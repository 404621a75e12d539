// What the name of a column suggests about its contents. No hint decides without the values.
#pragma once

#include <string_view>

namespace odx {

struct NameHints {
  bool identifier = false;   // patient_id, MRN, zip
  bool subject = false;      // patient, record_no: an identifier if its values look like one
  bool patient = false;      // a subject that is a person, whose labels may be names
  bool homonym = false;      // PT, stay, copy_number: the subject or serial may name a measurement
  bool serial = false;       // index, line_no: a counter if no value repeats
  bool code = false;         // icd9, itemid: categories, unless the values look measured
  bool kind = false;         // ward, diagnosis: categories, if the values look like codes
  bool person = false;       // last_name
  bool name = false;         // name, doctor: people if it has many values
  bool remarks = false;      // comment
  bool date = false;         // visit_date, dob
  bool event = false;        // admitted, created_at: a date if its numbers are recent days
  bool measurement = false;  // age, weight: never a counter
};

NameHints name_hints(std::string_view heading);

}  // namespace odx
