// Student's t distribution.
#pragma once

#include <cstddef>

namespace odx {

// The t for which P(T > t) is `probability`, which is at most 0.04.
double student_tail_inverse(double probability, size_t freedom);

}  // namespace odx
