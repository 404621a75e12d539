// Numbers that look random, and are the same in every run.
#pragma once

#include "base/hash.hpp"

namespace odx {

class Draws {
 public:
  explicit Draws(uint64_t stream) : stream_(mix(stream, 0x0D7A35U)) {}

  // Above 0 and below 1.
  double share() { return (static_cast<double>(next() >> 12U) + 0.5) * 0x1p-52; }
  // From 0, and below `count`, which is at most 2^32.
  size_t below(size_t count) { return (next() >> 32U) * count >> 32U; }

 private:
  uint64_t next() { return mix(stream_, ++drawn_ * 0xA24BAED4963EE407U); }

  uint64_t stream_;
  uint64_t drawn_ = 0;
};

}  // namespace odx
