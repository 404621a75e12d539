#include "fuzzing.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace trust {

odx_status call_soundly(const Verb& verb, Inputs inputs, Outputs& outputs) {
  const Owned<odx_context> context(odx_context_new());
  inputs.context = context.get();
  const odx_status status = verb.call(inputs, outputs);
  const char* message = odx_context_error(context.get());
  const bool failed = status != ODX_OK;
  if (status == ODX_ERROR_INTERNAL || status == ODX_ERROR_MEMORY || outputs.empty() != failed ||
      (*message != '\0') != failed) {
    std::fprintf(stderr, "%s: %s: %s\n", verb.name.c_str(), odx_status_name(status), message);
    std::abort();
  }
  outputs.bits();  // Reads every cell, for the sanitizers to see.
  return status;
}

void use_model(const odx_model* model, const odx_table* rows) {
  for (const Verb& verb : verbs()) {
    if (verb.reads == Reads::table || verb.reads == Reads::bytes) continue;
    const std::string options = with_threads(verb.options, 1);
    Outputs of_new_rows;
    call_soundly(verb, {nullptr, model, rows, options.c_str()}, of_new_rows);
    if (verb.reads != Reads::model_and_any_rows) continue;
    Outputs of_own_rows;
    call_soundly(verb, {nullptr, model, nullptr, options.c_str()}, of_own_rows);
  }
}

}  // namespace trust

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* folder = std::getenv("ODX_SEED_FOLDER");
  if (!folder) return 0;
  int number = 0;
  for (const std::string& seed : trust::seeds()) {
    std::ofstream(folder + ("/seed-" + std::to_string(++number)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  trust::try_input({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
