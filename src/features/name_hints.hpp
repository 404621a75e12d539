// What the name of a column suggests about its contents. The values always have a say too.
#pragma once

#include <string_view>

namespace odx {

struct NameHints {
  bool identifier = false;   // patient_id, MRN, zip
  bool subject = false;      // patient, record_no: an identifier if it has many values
  bool serial = false;       // X, index, a blank: an identifier if no value repeats
  bool person = false;       // last_name
  bool name = false;         // name, doctor: people if it has many values
  bool remarks = false;      // comment
  bool date = false;         // visit_date, dob
  bool event = false;        // admitted, created_at: a date if its numbers are recent days
  bool measurement = false;  // age, weight: never a counter
};

NameHints name_hints(std::string_view heading);

}  // namespace odx
