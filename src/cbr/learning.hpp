// Learns from the outcome how much each column, and each stretch of its range, counts in a
// distance.
#pragma once

#include <optional>

#include "cbr/classifier.hpp"

namespace odx {

// Nothing if there are too few cases to learn from, or only one outcome. If the user chose a
// `scale`, each column keeps that shape and only its weight is learned.
std::optional<CaseMeasure> learn_measure(const Lesson& lesson, Context& context);

}  // namespace odx
