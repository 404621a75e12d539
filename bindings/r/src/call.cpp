#include "call.h"

#include "convert.h"

namespace odx_r {
namespace {

constexpr std::chrono::milliseconds polling_interval{100};

SEXP package_function(const char* name) {
  SEXP package = PROTECT(Rf_mkString("odx"));
  SEXP space = PROTECT(R_FindNamespace(package));
  SEXP function = Rf_findFun(Rf_install(name), space);
  UNPROTECT(2);
  return function;
}

// Whether R drew the bar.
bool draw_progress(const char* stage, double done, double seconds) {
  SEXP call =
      PROTECT(Rf_lang4(package_function("draw_progress"), R_NilValue, R_NilValue, R_NilValue));
  SETCADR(call, Rf_mkString(stage));
  SETCADDR(call, Rf_ScalarReal(done));
  SETCADDDR(call, Rf_ScalarReal(seconds));
  const bool drawn = Rf_asLogical(Rf_eval(call, R_BaseEnv)) == TRUE;
  UNPROTECT(1);
  return drawn;
}

void clear_progress() {
  Rf_eval(PROTECT(Rf_lang1(package_function("clear_progress"))), R_BaseEnv);
  UNPROTECT(1);
}

SEXP notes_of(const std::vector<std::string>& texts) {
  const size_t count = texts.size();
  SEXP notes = PROTECT(Rf_allocVector(STRSXP, static_cast<R_xlen_t>(count)));
  for (size_t i = 0; i < count; ++i) {
    SET_STRING_ELT(notes, static_cast<R_xlen_t>(i), Rf_mkCharCE(texts[i].c_str(), CE_UTF8));
  }
  UNPROTECT(1);
  return notes;
}

}  // namespace

Call::Call() : context_(odx_context_new()) {
  if (!context_) throw std::bad_alloc();
  odx_context_set_first_row(context_.get(), 1);
  odx_context_set_progress(context_.get(), on_progress, this);
  odx_context_set_spelling(context_.get(), spell_in_r, &spelt_);
}

void Call::check(odx_status status) {
  if (jump_) std::rethrow_exception(jump_);
  for (size_t i = 0; i < odx_context_note_count(context_.get()); ++i) {
    notes_.emplace_back(odx_context_note(context_.get(), i));
  }
  if (status != ODX_OK) throw Failure{status, odx_context_error(context_.get())};
}

int Call::on_progress(void* self, const char* stage, double done) noexcept {
  Call& call = *static_cast<Call*>(self);
  if (call.jump_) return 1;
  const Clock::time_point now = Clock::now();
  if (now - call.polled_ < polling_interval) return 0;
  call.polled_ = now;
  try {
    safely([&] {
      R_CheckUserInterrupt();
      const std::chrono::duration<double> elapsed = now - call.started_;
      call.shows_bar_ |= draw_progress(stage, done, elapsed.count());
      return R_NilValue;
    });
  } catch (...) {
    call.jump_ = std::current_exception();
    return 1;
  }
  return 0;
}

SEXP Call::reply(SEXP value, const Failure& failure) {
  const Rcpp::Shield<SEXP> kept(value);
  return safely([&] {
    if (shows_bar_) clear_progress();
    SEXP parts = PROTECT(Rf_allocVector(VECSXP, 4));
    SET_VECTOR_ELT(parts, 0, value);
    SET_VECTOR_ELT(parts, 1, notes_of(notes_));
    if (failure.status != ODX_OK) {
      SET_VECTOR_ELT(parts, 2, Rf_mkString(odx_status_name(failure.status)));
      SET_VECTOR_ELT(parts, 3, Rf_ScalarString(Rf_mkCharCE(failure.message.c_str(), CE_UTF8)));
    }
    UNPROTECT(1);
    return parts;
  });
}

SEXP answer(const std::function<SEXP(Call&)>& body) {
  BEGIN_RCPP
  Call call;
  try {
    return call.reply(body(call), {ODX_OK, ""});
  } catch (const Failure& failure) {
    return call.reply(R_NilValue, failure);
  } catch (const std::bad_alloc&) {
    return call.reply(R_NilValue, {ODX_ERROR_MEMORY, "out of memory"});
  }
  END_RCPP
}

SEXP new_vector(SEXPTYPE type, size_t size) {
  return safely([&] { return Rf_allocVector(type, static_cast<R_xlen_t>(size)); });
}

SEXP new_text(const std::string& utf8_text) {
  return safely([&] { return Rf_ScalarString(Rf_mkCharCE(utf8_text.c_str(), CE_UTF8)); });
}

}  // namespace odx_r
