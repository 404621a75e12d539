// R's values as the library's, and back.
#pragma once

#include <string>

#include "call.h"

namespace odx_r {

// The text of one element of a character vector, which lives until the call returns to R. Bytes
// that no encoding accounts for stay as they are, for the library to refuse. Call it inside
// safely().
const char* utf8_of(SEXP string);
// A character vector with the same texts, marked as UTF-8. It is for R to call.
SEXP marked_as_utf8(SEXP strings);

// `columns` is a named list of equally long vectors: double, integer, logical, character, factor,
// Date or integer64. NULL gives no table. Its attribute `row_keys`, of doubles, has the numbers by
// which messages name the rows.
Table to_table(Call& call, SEXP columns);
SEXP to_data_frame(const odx_table* table);
// A text or category column. Call it inside safely().
SEXP to_character(const odx_table* table, size_t column);

// For each id (text, double or integer64), its patient's place from 0 to 1, or NA for no patient.
// It is for R to call.
SEXP patient_places(SEXP ids);

// A named list is an object, and a vector of one element a single value. Doubles stay exact.
std::string to_json(SEXP options);
SEXP from_json(const char* text);
// An odx_spell_fn: the value as R code, kept in the std::string `text`.
const char* spell_in_r(void* text, const char* json);

// A raw vector that owns `model`, and works out its bytes only if R asks for them. `size` is about
// how much memory the model takes.
SEXP to_bytes(Model model, size_t size);
// The library's model for an R model, which is loaded from its bytes on first use.
const odx_model* to_model(Call& call, SEXP model);
// The `size` that to_bytes was given, for a model that to_model has seen.
size_t size_of(SEXP model);
// The result of odx_describe as a list, which is kept for later calls.
SEXP description_of(Call& call, SEXP model);

void register_lazy_text(DllInfo* library);
void register_model_bytes(DllInfo* library);

}  // namespace odx_r
