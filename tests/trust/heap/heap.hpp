// Meters every allocation of the program that links it, and makes chosen ones fail.
#pragma once

#include <cstddef>
#include <cstdint>

namespace trust::heap {

struct Plan {
  size_t first_failure = SIZE_MAX;  // counting allocations from 0
  bool keep_failing = false;        // as when memory has really run out
  bool workers_only = false;        // neither count nor fail those of the calling thread
  size_t cap = SIZE_MAX;            // on the bytes held, above those held at the start
};

struct Usage {
  size_t allocations = 0;
  size_t failures = 0;
};

void start(const Plan& plan);
Usage stop();
int64_t bytes_held();

}  // namespace trust::heap
