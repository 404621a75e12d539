// Finds rare labels that look like slips for common ones.
#pragma once

#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

// The first few abbreviations and misspellings, each as in `"M" for "Male"`.
std::vector<std::string> stray_labels(const Feature& feature);

}  // namespace odx
