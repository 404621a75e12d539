// The limits that docs/limits.md states, bar two that are in cbr/classifiers/densities.cpp and
// report/content/report.cpp.
#pragma once

#include <cstddef>

namespace odx::limits {

constexpr size_t rows = 2'000'000'000;
constexpr size_t columns = 32'768;
constexpr size_t categories = 100'000;        // in one feature; also the groups of `by`
constexpr size_t classes = 1'000;             // of an outcome
constexpr size_t terms = 4'096;               // parameters of a regression
constexpr size_t solving_pairs = 60'000'000;  // of cases, in competence and pruning
constexpr size_t k = 10'000;
constexpr size_t trees = 10'000;
constexpr size_t sample_size = 1'000'000;
constexpr size_t forest_rows = 10'000'000;  // trees times the rows of each
constexpr size_t hidden_layers = 9;
constexpr size_t hidden_units = 1'024;  // of one layer
constexpr size_t network_weights = 10'000'000;
constexpr size_t epochs = 10'000;
constexpr size_t threads = 1'024;
constexpr size_t option_bytes = size_t{32} << 20U;
constexpr size_t option_depth = 8;
constexpr double magnitude = 1e100;  // of a cell, so that sums of squares stay finite

}  // namespace odx::limits
