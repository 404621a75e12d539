// Contexts, statuses and buffers.
#include <array>
#include <new>

#include "capi/handles.hpp"

namespace odx::capi {

void begin_call(odx_context& context) {
  context.error_text = "";
  context.call.notes.clear();
  context.call.threads = 0;
  context.call.on_progress = [&context](const char* stage, double done) {
    return context.progress != nullptr && context.progress(context.progress_user, stage, done) != 0;
  };
}

void spell_notes(odx_context& context) {
  for (std::string& note : context.call.notes) note = context.host.note(note);
}

odx_status record_failure(odx_context& context) noexcept {
  const auto record = [&context](odx_status status, const char* prefix, const char* message) {
    context.error.assign(prefix).append(message);
    context.error_text = context.error.c_str();
    return status;
  };
  try {
    try {
      throw;
    } catch (const Error& error) {
      spell_notes(context);
      return record(static_cast<odx_status>(error.fault()), "", error.what());
    } catch (const std::bad_alloc&) {
    } catch (const std::length_error&) {  // a size that no allocation could meet
    } catch (const std::exception& error) {
      return record(ODX_ERROR_INTERNAL, "internal error, please report it: ", error.what());
    } catch (...) {
      return record(ODX_ERROR_INTERNAL, "", "a callback threw an exception");
    }
  } catch (...) {  // There was no memory for the message.
  }
  context.error_text = "out of memory; free some, or pass fewer rows at a time";
  return ODX_ERROR_MEMORY;
}

}  // namespace odx::capi

const char* odx_version(void) { return ODX_VERSION; }

const char* odx_status_name(odx_status status) {
  constexpr std::array names{"ok",    "argument", "option", "data",      "model",   "version",
                             "limit", "memory",   "io",     "cancelled", "internal"};
  return names[std::min<size_t>(status, ODX_ERROR_INTERNAL)];
}

odx_context* odx_context_new(void) { return new (std::nothrow) odx_context; }

void odx_context_free(odx_context* context) { delete context; }

void odx_context_set_progress(odx_context* context, odx_progress_fn progress, void* user) {
  if (context == nullptr) return;
  context->progress = progress;
  context->progress_user = user;
}

void odx_context_set_first_row(odx_context* context, int first_row) {
  if (context != nullptr) context->call.first_row = first_row == 0 ? 0 : 1;
}

void odx_context_set_verb_name(odx_context* context, const char* name) {
  if (context != nullptr) context->host.verb = name;
}

void odx_context_set_spelling(odx_context* context, odx_spell_fn spell, void* user) {
  if (context != nullptr) context->host = {context->host.verb, spell, user};
}

const char* odx_context_error(const odx_context* context) {
  return context == nullptr ? "the context is NULL; make one with odx_context_new"
                            : context->error_text;
}

size_t odx_context_note_count(const odx_context* context) {
  return context == nullptr ? 0 : context->call.notes.size();
}

const char* odx_context_note(const odx_context* context, size_t note) {
  return note < odx_context_note_count(context) ? context->call.notes[note].c_str() : nullptr;
}

const char* odx_buffer_data(const odx_buffer* buffer) {
  return buffer == nullptr ? nullptr : buffer->value.c_str();
}

size_t odx_buffer_size(const odx_buffer* buffer) {
  return buffer == nullptr ? 0 : buffer->value.size();
}

void odx_buffer_free(odx_buffer* buffer) { delete buffer; }
