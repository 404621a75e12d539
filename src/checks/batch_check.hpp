// Whether one column of a new batch is still like that of the training rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

struct BatchProblem {
  std::string name;     // the column, or the test
  std::string problem;  // one word
  std::string detail;   // a sentence that quotes no cell
  std::string group{};  // of `by`, if the problem is that group's
};

// The rows on one side of a comparison.
struct Extent {
  size_t rows = 0;
  size_t observed = 0;
  double patient_rows = 1;  // how many rows the patient of the mean row has here
};

struct Comparison {
  const Feature& feature;  // describes the training values
  Extent training;
  const std::vector<double>& values;  // those that the batch has
  Extent batch;
  size_t comparisons;  // that are made of this batch in all
  double correlation;  // between two values of one patient
};

std::optional<BatchProblem> check_feature(const Comparison& comparison);

}  // namespace odx
