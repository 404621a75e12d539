// Learns from the outcome how much each column, and each stretch of its range, counts in a
// distance.
#pragma once

#include <optional>

#include "cbr/classifiers/classifier.hpp"

namespace odx {

// A sample that keeps the rare classes; none if there are too few cases to learn from.
Positions cases_to_learn_from(const TrainingCases& training);

// Nothing if the cases have only one outcome, or do not differ. If the user chose a `scale`, each
// column keeps that shape and only its weight is learned.
std::optional<CaseMeasure> learn_measure(const TrainingCases& training, const Positions& sample,
                                         Context& context);

}  // namespace odx
