// One call from R into the library: its context, its progress, and the reply that R gets.
#pragma once

#define RCPP_USE_UNWIND_PROTECT
#include <odx/odx.h>

#include <Rcpp/Lightest>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace odx_r {

template <class Handle, void (*release)(Handle*)>
struct Releaser {
  void operator()(Handle* handle) const { release(handle); }
};
using Context = std::unique_ptr<odx_context, Releaser<odx_context, odx_context_free>>;
using Table = std::unique_ptr<odx_table, Releaser<odx_table, odx_table_free>>;
using Model = std::unique_ptr<odx_model, Releaser<odx_model, odx_model_free>>;
using Buffer = std::unique_ptr<odx_buffer, Releaser<odx_buffer, odx_buffer_free>>;

struct Failure {
  odx_status status;
  std::string message;
};

class Call {
 public:
  Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // Calls a function of the C API with the context and `arguments`, and throws if it fails.
  template <class Function, class... Arguments>
  void run(Function function, Arguments... arguments) {
    check(function(context_.get(), arguments...));
  }

  // The same, for a function that writes a handle through its last argument.
  template <class Owner, class Function, class... Arguments>
  Owner make(Function function, Arguments... arguments) {
    typename Owner::pointer handle = nullptr;
    const odx_status status = function(context_.get(), arguments..., &handle);
    Owner owner(handle);
    check(status);
    return owner;
  }

  SEXP reply(SEXP value, const Failure& failure);

 private:
  using Clock = std::chrono::steady_clock;

  void check(odx_status status);
  static int on_progress(void* self, const char* stage, double done) noexcept;

  Context context_;
  std::vector<std::string> notes_;  // of every step, since a model may first have to be loaded
  std::string spelt_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point polled_ = started_;
  bool shows_bar_ = false;
  // R's way out of an interrupt, to be resumed when the core has returned.
  std::exception_ptr jump_;
};

// Runs `body`, and gives list(value, notes, status, error) for R to turn into conditions.
SEXP answer(const std::function<SEXP(Call&)>& body);

// Runs R's own API, which leaves by longjmp, so that a jump becomes an exception and destructors
// run. `body` must neither throw nor own anything that has a destructor.
template <class Body>
SEXP safely(Body body) {
  return Rcpp::unwindProtect([](void* data) -> SEXP { return (*static_cast<Body*>(data))(); },
                             &body);
}

SEXP new_vector(SEXPTYPE type, size_t size);
SEXP new_text(const std::string& utf8_text);

// The elements of a vector. A lazy one such as 1:n allocates them when asked.
template <class Element>
const Element* elements(SEXP vector) {
  const void* data = DATAPTR_OR_NULL(vector);
  if (data == nullptr) {
    safely([&] {
      data = DATAPTR_RO(vector);
      return R_NilValue;
    });
  }
  return static_cast<const Element*>(data);
}

}  // namespace odx_r
