#include "core.hpp"

#include <new>
#include <utility>

namespace odx_sql {
namespace {

// A damaged model is not SQLITE_CORRUPT: the database is sound, and that code would make the
// caller's transaction read-only.
int result_code(odx_status status) {
  switch (status) {
    case ODX_ERROR_LIMIT:
      return SQLITE_TOOBIG;
    case ODX_ERROR_MEMORY:
      return SQLITE_NOMEM;
    case ODX_CANCELLED:
      return SQLITE_INTERRUPT;
    case ODX_ERROR_INTERNAL:
      return SQLITE_INTERNAL;
    default:
      return SQLITE_ERROR;
  }
}

}  // namespace

Core::Core(std::function<void()> poll) : context_(odx_context_new()), poll_(std::move(poll)) {
  if (!context_) throw std::bad_alloc();
  if (!poll_) return;
  const auto on_progress = [](void* user, const char* /*stage*/, double /*done*/) {
    Core& core = *static_cast<Core*>(user);
    return core.call_back(core.poll_);
  };
  odx_context_set_progress(context_.get(), on_progress, this);
}

void Core::check(odx_status status) {
  const std::exception_ptr pending = std::exchange(pending_, nullptr);
  if (status == ODX_OK) return;
  if (pending) std::rethrow_exception(pending);
  throw Error(odx_context_error(context_.get()), result_code(status));
}

void Core::save(const odx_model* model, const std::function<void(std::string_view)>& write) {
  auto sink = [&](std::string_view bytes) { return call_back([&] { write(bytes); }); };
  const odx_write_fn forward = [](void* user, const void* bytes, size_t size) {
    return (*static_cast<decltype(sink)*>(user))({static_cast<const char*>(bytes), size});
  };
  call(odx_save_stream, model, forward, &sink);
}

Owned<odx_model> Core::load(const std::function<std::string_view()>& read) {
  std::string_view piece;
  auto source = [&](char* bytes, size_t size) -> ptrdiff_t {
    if (piece.empty() && call_back([&] { piece = read(); }) != 0) return -1;
    const size_t copied = piece.copy(bytes, size);
    piece.remove_prefix(copied);
    return static_cast<ptrdiff_t>(copied);
  };
  const odx_read_fn forward = [](void* user, void* bytes, size_t size) {
    return (*static_cast<decltype(source)*>(user))(static_cast<char*>(bytes), size);
  };
  return make<odx_model>(odx_load_stream, forward, &source);
}

std::vector<std::string> Core::notes() const {
  std::vector<std::string> notes(odx_context_note_count(context_.get()));
  for (size_t i = 0; i < notes.size(); ++i) notes[i] = odx_context_note(context_.get(), i);
  return notes;
}

}  // namespace odx_sql
