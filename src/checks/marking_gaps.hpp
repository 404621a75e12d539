// Columns whose gaps alone tell the outcome, as one that is filled in only for the ill does.
#pragma once

#include <vector>

namespace odx {

// A giveaway shows in at least so many cases, with at most this share of exceptions.
constexpr double fewest_given_away = 10;
constexpr double few_exceptions = 0.02;

// Whether having a cell, or lacking it, marks most of one class and next to no other case. Both
// lists are by class.
bool gaps_mark_a_class(const std::vector<double>& having, const std::vector<double>& sizes);

}  // namespace odx
