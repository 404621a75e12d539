// Infers what the options leave open of how a table holds its records: who each row is about, when,
// and whether it is one result.
#pragma once

#include "schema/records/survey.hpp"

namespace odx {

struct Records {
  SchemaOptions options;  // with what was inferred
  std::vector<std::pair<uint32_t, Reason>> set_aside;
  std::vector<std::string> notes;  // they quote no cell
};

Records infer_records(const Findings& findings, const SchemaOptions& options);

}  // namespace odx
