// What the opaque handles hold, and the guard that every entry point runs in.
#pragma once

#include <odx/odx.h>

#include <string>
#include <utility>

#include "base/error.hpp"
#include "model/model.hpp"

struct odx_context {
  odx::Context call;
  odx::Host host;
  odx_progress_fn progress = nullptr;
  void* progress_user = nullptr;
  std::string error;
  const char* error_text = "";  // `error`, or a literal when there was no memory to write it
  std::string_view verb;        // the name of the last one that was called
};

struct odx_table {
  odx::Table value;
};

struct odx_model {
  odx::Model value;
};

struct odx_buffer {
  std::string value;
};

namespace odx::capi {

void begin_call(odx_context& context);
// Puts the notes as the host would write them.
void spell_notes(odx_context& context);
// Records the exception that is being handled.
odx_status record_failure(odx_context& context) noexcept;

template <class Work>
odx_status guarded(odx_context* context, const Work& work) noexcept {
  if (context == nullptr) return ODX_ERROR_ARGUMENT;
  try {
    begin_call(*context);
    work();
    spell_notes(*context);
    return ODX_OK;
  } catch (...) {
    return record_failure(*context);
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(Fault::argument, "the argument `", name, "` must not be NULL");
  return *pointer;
}

// Hands the value that `make` returns to the caller, in a new handle.
template <class Handle, class Make>
odx_status produce(odx_context* context, Handle** result, const Make& make) noexcept {
  if (result != nullptr) *result = nullptr;
  std::unique_ptr<Handle> made;
  const odx_status status = guarded(context, [&] {
    required(result, "result");
    made.reset(new Handle{make()});
  });
  if (status == ODX_OK) *result = made.release();
  return status;
}

inline const Model& model_of(const odx_model* model) { return required(model, "model").value; }

}  // namespace odx::capi
