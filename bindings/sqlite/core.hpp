// The C API with owning handles, and with exceptions in place of status codes.
#pragma once

#include <odx/odx.h>

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "error.hpp"

namespace odx_sql {

struct Free {
  void operator()(odx_context* context) const { odx_context_free(context); }
  void operator()(odx_table* table) const { odx_table_free(table); }
  void operator()(odx_model* model) const { odx_model_free(model); }
  void operator()(odx_cursor* cursor) const { odx_cursor_free(cursor); }
  void operator()(odx_buffer* buffer) const { odx_buffer_free(buffer); }
};
template <class Handle>
using Owned = std::unique_ptr<Handle, Free>;

class Core {
 public:
  // Long calls run `poll` now and then; what it throws cancels the call and comes out of it.
  explicit Core(std::function<void()> poll = {});
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) {
    check(function(context_.get(), arguments...));
  }
  // Calls a function that writes a handle through its last argument.
  template <class Handle, class Function, class... Arguments>
  Owned<Handle> make(Function function, Arguments... arguments) {
    Handle* handle = nullptr;
    call(function, arguments..., &handle);
    return Owned<Handle>(handle);
  }

  // Runs the work of a callback, and returns 0 or 1. No exception may pass through the C API, so
  // one waits until the call has failed.
  template <class Work>
  int call_back(const Work& work) noexcept {
    try {
      work();
      return 0;
    } catch (...) {
      pending_ = std::current_exception();
      return 1;
    }
  }

  void save(const odx_model* model, const std::function<void(std::string_view)>& write);
  // `read` gives the next piece of the stored bytes, which is empty at their end.
  Owned<odx_model> load(const std::function<std::string_view()>& read);

  // Those of the last call.
  std::vector<std::string> notes() const;
  // For results that people read. Otherwise rows count from 0.
  void count_rows_from_one() { odx_context_set_first_row(context_.get(), 1); }
  // For a function that calls a verb of another name.
  void name_verb(const char* name) { odx_context_set_verb_name(context_.get(), name); }

 private:
  void check(odx_status status);

  Owned<odx_context> context_;
  std::function<void()> poll_;
  std::exception_ptr pending_;
};

inline std::string_view text_of(const Owned<odx_buffer>& buffer) {
  return {odx_buffer_data(buffer.get()), odx_buffer_size(buffer.get())};
}

}  // namespace odx_sql
