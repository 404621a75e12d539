// Values outside the limits that the user gave for their column.
#pragma once

#include "schema/schema.hpp"

namespace odx {

// Makes such values missing, so that nothing learns from them, and lists them for Rows::breaches.
std::vector<Breach> take_out_breaches(const Schema& schema, Matrix& values);

}  // namespace odx
