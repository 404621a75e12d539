// The words in which a reason quotes the patient's other values.
#pragma once

#include <string>

#include "detectors/history/categories.hpp"
#include "schema/schema.hpp"

namespace odx {

// "this patient had 77.8 and 78.1 two weeks either side". Empty if both neighbours are null.
std::string history_quote(const Schema& schema, const Line& line, const Line* before,
                          const Line* after);
// The same for a category of the wide `rows`, at this time.
std::string history_quote(const Schema& schema, const Rows& rows, double time,
                          const CategoryChange& change);

// "as it was a year before"
std::string copy_quote(const Schema& schema, const Line& line, const Line& source);

}  // namespace odx
