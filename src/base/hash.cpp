#include "base/hash.hpp"

#include <algorithm>
#include <array>

namespace odx {

uint64_t hash_bytes(const void* bytes, size_t size, uint64_t seed) {
  constexpr size_t lane_count = 8;
  using Lanes = std::array<uint64_t, lane_count>;
  const auto* next = static_cast<const char*>(bytes);
  uint64_t hash = mix(seed, size);
  if (size >= sizeof(Lanes)) {
    Lanes lanes{};
    for (; size >= sizeof(Lanes); size -= sizeof(Lanes), next += sizeof(Lanes)) {
      Lanes words;
      std::memcpy(words.data(), next, sizeof words);
#pragma GCC unroll 8
      for (size_t i = 0; i < lane_count; ++i) lanes[i] = mix(lanes[i], words[i]);
    }
    for (const uint64_t lane : lanes) hash = mix(hash, lane);
  }
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, next + at, std::min(sizeof word, size - at));
    hash = mix(hash, word);
  }
  return hash;
}

}  // namespace odx
