// Saving and loading.
#include "base/files.hpp"
#include "capi/handles.hpp"
#include "format/stored_model.hpp"

using namespace odx;
using namespace odx::capi;

namespace {

// Models are also kept inside databases, so giving one's path is an easy slip.
void refuse_database(const char* path) {
  if (!file_begins_with(path, "SQLite format 3")) return;
  fail(Fault::io, in_quotes(path), " is a SQLite database, which a model file would replace; ",
       "choose another path, or save through a connection to the database");
}

}  // namespace

odx_status odx_save(odx_context* context, const odx_model* model, odx_buffer** bytes) {
  return produce(context, bytes, [&] {
    const Matrix& values = *model_of(model).rows.values;
    std::string stored;
    constexpr size_t room_for_the_rest = 1 << 19;  // and for six more figures a row
    stored.reserve(values.rows() * (values.columns() + 6) * sizeof(double) + room_for_the_rest);
    save(
        model_of(model), [&](const char* data, size_t size) { stored.append(data, size); },
        context->call);
    return stored;
  });
}

odx_status odx_load(odx_context* context, const void* bytes, size_t size, odx_model** model) {
  return produce(context, model, [&] {
    const auto* next = static_cast<const char*>(bytes);
    std::string_view rest(size > 0 ? &required(next, "bytes") : "", size);
    const auto source = [&rest](char* data, size_t wanted) {
      const size_t part = rest.copy(data, wanted);
      rest.remove_prefix(part);
      return part;
    };
    return load(source, size, context->call);
  });
}

odx_status odx_save_stream(odx_context* context, const odx_model* model, odx_write_fn write,
                           void* user) {
  return guarded(context, [&] {
    required(write, "write");
    save(
        model_of(model),
        [&](const char* data, size_t size) {
          if (write(user, data, size) != 0) fail(Fault::io, "the model could not be written");
        },
        context->call);
  });
}

odx_status odx_load_stream(odx_context* context, odx_read_fn read, void* user, odx_model** model) {
  return produce(context, model, [&] {
    required(read, "read");
    const auto source = [&](char* data, size_t size) {
      const auto got = static_cast<size_t>(read(user, data, size));
      if (got > size) fail(Fault::io, "the model could not be read");
      return got;
    };
    return load(source, 0, context->call);
  });
}

odx_status odx_save_file(odx_context* context, const odx_model* model, const char* path) {
  return guarded(context, [&] {
    const Model& saved = model_of(model);
    refuse_database(&required(path, "path"));
    const auto draft = os::draft_of(path);
    save(
        saved, [&draft](const char* data, size_t size) { draft->write(data, size); },
        context->call);
    draft->commit();
  });
}

odx_status odx_load_file(odx_context* context, const char* path, odx_model** model) {
  return produce(context, model, [&] {
    InputFile file(&required(path, "path"));
    return load([&file](char* data, size_t size) { return file.read(data, size); }, file.size(),
                context->call);
  });
}
