// Tail areas of the distributions that the core needs.
#pragma once

#include <cstddef>

namespace odx {

// P(Z > z) for a standard normal Z, and its inverse.
double normal_tail(double z);
double normal_tail_inverse(double probability);

// The t for which P(T > t) is `probability`, which is at most 0.04, under Student's distribution.
double student_tail_inverse(double probability, size_t freedom);

}  // namespace odx
