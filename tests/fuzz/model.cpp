// The model loader, past its checksum. A model that loads is then used.
#include <cstdint>
#include <cstring>
#include <iterator>

#include "../trust/support/payload.hpp"
#include "support/fuzzing.hpp"

namespace trust {

std::vector<std::string> seeds() {
  std::vector<std::string> payloads;
  for (const std::string& kind : model_kinds()) {
    payloads.push_back(
        payload_of(stored_bytes(fitted(table_for_kind(kind, seed_rows, 1).get(), kind).get())));
  }
  for (const std::string& stored : format_1_models()) payloads.push_back(payload_of(stored));
  return payloads;
}

void try_input(std::string_view input) {
  static const Owned<odx_table> rows = table_of_text(records_text(12, 2));
  const std::string stored = framed(input);
  Outputs loaded;
  if (call_soundly(verb_named("load"), {nullptr, nullptr, nullptr, nullptr, &stored}, loaded) ==
      ODX_OK) {
    use_model(loaded.model, rows.get());
  }
}

}  // namespace trust

extern "C" size_t LLVMFuzzerMutate(uint8_t* bytes, size_t size, size_t most);

// A change of length shifts all that follows, which the loader refuses at once. So most changes
// are made in place, and many write a value that breaks arithmetic.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t most, unsigned seed) {
  constexpr uint64_t awkward[] = {
      0,
      1,
      0x7fffffff,
      UINT64_MAX,          // -1, and a NaN
      0x7ff0000000000000,  // infinity
      0x7fefffffffffffff,  // the largest double
      0xffefffffffffffff,  // and its negative
      0xbff0000000000000,  // -1.0
  };
  constexpr size_t window = sizeof awkward[0];
  const unsigned choice = seed % 16;
  if (choice == 15 || size < window) return LLVMFuzzerMutate(bytes, size, most);
  uint8_t* at = bytes + seed / 16 % (size - window + 1);
  if (choice < std::size(awkward)) {
    std::memcpy(at, &awkward[choice], window);
  } else {
    LLVMFuzzerMutate(at, window, window);
  }
  return size;
}
