// To R, a model is its stored bytes: a raw vector that saveRDS writes and a cluster sends like any
// other. In a running session that vector is an ALTREP whose first part points to the loaded model
// and whose second part, the bytes, is made on demand. It has no serialised state of its own, so an
// RDS file holds a plain raw vector, which needs no particular release of this package.
#include <cstring>

#include "convert.h"

// This header needs R's types first.
#include <R_ext/Altrep.h>

namespace odx_r {
namespace {

R_altrep_class_t model_bytes_class;

odx_model* loaded_model(SEXP bytes) {
  return static_cast<odx_model*>(R_ExternalPtrAddr(R_altrep_data1(bytes)));
}

void release_model(SEXP pointer) {
  odx_model_free(static_cast<odx_model*>(R_ExternalPtrAddr(pointer)));
  R_ClearExternalPtr(pointer);
}

SEXP raw_copy(void* data) {
  const auto* buffer = static_cast<const odx_buffer*>(data);
  SEXP raw = Rf_allocVector(RAWSXP, static_cast<R_xlen_t>(odx_buffer_size(buffer)));
  std::memcpy(RAW(raw), odx_buffer_data(buffer), odx_buffer_size(buffer));
  return raw;
}

// R calls this from its own C code, so it fails by an R error and not by an exception.
SEXP stored_bytes(SEXP bytes) {
  if (Rf_isNull(R_altrep_data2(bytes))) {
    odx_buffer* buffer = nullptr;
    odx_context* context = odx_context_new();
    const odx_status status = odx_save(context, loaded_model(bytes), &buffer);
    odx_context_free(context);
    if (status != ODX_OK) Rf_error("there is not enough memory to store the odx model");
    const auto release = [](void* data) { odx_buffer_free(static_cast<odx_buffer*>(data)); };
    PROTECT(bytes);
    R_set_altrep_data2(bytes, R_ExecWithCleanup(raw_copy, buffer, release, buffer));
    UNPROTECT(1);
  }
  return R_altrep_data2(bytes);
}

}  // namespace

SEXP to_bytes(Model model, size_t size) {
  // R collects garbage by how much it has allocated, and cannot see the model's memory. A vector
  // that is never touched takes none, but has a loop of fits release its old models in time.
  const Rcpp::Shield<SEXP> ballast(new_vector(RAWSXP, size));
  return safely([&] {
    SEXP pointer = PROTECT(R_MakeExternalPtr(nullptr, R_NilValue, ballast));
    R_RegisterCFinalizer(pointer, release_model);
    R_SetExternalPtrAddr(pointer, model.release());
    SEXP bytes = R_new_altrep(model_bytes_class, pointer, R_NilValue);
    MARK_NOT_MUTABLE(bytes);  // so that changed bytes are a plain copy, which is loaded afresh
    UNPROTECT(1);
    return bytes;
  });
}

const odx_model* to_model(Call& call, SEXP model) {
  SEXP bytes = VECTOR_ELT(model, 0);
  if (R_altrep_inherits(bytes, model_bytes_class)) return loaded_model(bytes);
  if (TYPEOF(bytes) != RAWSXP) throw Failure{ODX_ERROR_MODEL, "the model has lost its bytes"};
  const auto size = static_cast<size_t>(XLENGTH(bytes));
  SEXP loaded = to_bytes(call.make<Model>(odx_load, elements<Rbyte>(bytes), size), size);
  // The list is changed in place: the same model, whose bytes are now those of the present format.
  SET_VECTOR_ELT(model, 0, loaded);
  return loaded_model(loaded);
}

size_t size_of(SEXP model) {
  return XLENGTH(R_ExternalPtrProtected(R_altrep_data1(VECTOR_ELT(model, 0))));
}

SEXP description_of(Call& call, SEXP model) {
  const odx_model* loaded = to_model(call, model);
  SEXP pointer = R_altrep_data1(VECTOR_ELT(model, 0));
  if (Rf_isNull(R_ExternalPtrTag(pointer))) {
    const auto json = call.make<Buffer>(odx_describe, loaded);
    SEXP description = from_json(odx_buffer_data(json.get()));
    MARK_NOT_MUTABLE(description);
    R_SetExternalPtrTag(pointer, description);
  }
  return R_ExternalPtrTag(pointer);
}

void register_model_bytes(DllInfo* library) {
  model_bytes_class = R_make_altraw_class("model_bytes", "odx", library);
  R_set_altrep_Length_method(model_bytes_class,
                             [](SEXP bytes) { return XLENGTH(stored_bytes(bytes)); });
  R_set_altvec_Dataptr_method(model_bytes_class, [](SEXP bytes, Rboolean /*writable*/) -> void* {
    return RAW(stored_bytes(bytes));
  });
}

}  // namespace odx_r
