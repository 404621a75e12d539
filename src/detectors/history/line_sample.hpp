// The lines that a history model learns from, drawn patient by patient with no seed.
#pragma once

#include <vector>

#include "base/context.hpp"
#include "detectors/history/line.hpp"

namespace odx {

struct LineSample {
  std::vector<Line> lines;  // patient after patient, each sorted into series
  Positions starts{0};      // of each patient, and then the end
  // So many patients, at the start, are a fair sample. The rest add lines of rare tests only.
  size_t fair_patients = 0;

  static LineSample draw(const PatientRecords& records, const Context& context);
  size_t patients() const { return starts.size() - 1; }
  const Line* first(size_t patient) const { return lines.data() + starts[patient]; }
  size_t size(size_t patient) const { return starts[patient + 1] - starts[patient]; }
};

}  // namespace odx
