// Tail areas of the distributions that the core needs.
#pragma once

namespace odx {

// P(Z > z) for a standard normal Z, and its inverse.
double normal_tail(double z);
double normal_tail_inverse(double probability);

}  // namespace odx
