// A text column of a result, as an ALTREP that keeps the library's codes and labels. Making R's
// strings, and having its collector walk them, would otherwise take a quarter of a long call. The
// second part of the ALTREP is the ordinary character vector, once something has needed all of it.
// R calls these from its own C code, so nothing here throws or has a destructor.
#include <algorithm>
#include <cstring>

#include "convert.h"

// This header needs R's types first.
#include <R_ext/Altrep.h>

namespace odx_r {
namespace {

constexpr R_xlen_t shortest_lazy_text = 1000;

R_altrep_class_t lazy_text_class;

// The elements of the list that is the first part.
enum Part {
  codes_part,    // the label of each row
  letters_part,  // the labels, each followed by a zero byte
  starts_part,   // where each label starts among the letters
  strings_part,  // each label as R's string; blank until a row has needed it
  part_count
};

SEXP coded_parts(const odx_table* table, size_t column) {
  const auto rows = static_cast<R_xlen_t>(odx_table_row_count(table));
  const size_t labels = odx_table_label_count(table, column);
  SEXP parts = PROTECT(Rf_allocVector(VECSXP, part_count));
  const auto add = [parts](Part part, SEXPTYPE type, auto size) {
    return SET_VECTOR_ELT(parts, part, Rf_allocVector(type, static_cast<R_xlen_t>(size)));
  };
  std::copy_n(odx_table_codes(table, column), rows, INTEGER(add(codes_part, INTSXP, rows)));
  add(strings_part, STRSXP, labels);
  double* starts = REAL(add(starts_part, REALSXP, labels));
  size_t size = 0;
  for (size_t code = 0; code < labels; ++code) {
    starts[code] = static_cast<double>(size);
    size += std::strlen(odx_table_label(table, column, code)) + 1;
  }
  Rbyte* letters = RAW(add(letters_part, RAWSXP, size));
  for (size_t code = 0; code < labels; ++code) {
    const char* label = odx_table_label(table, column, code);
    letters = std::copy_n(label, std::strlen(label) + 1, letters);
  }
  UNPROTECT(1);
  return parts;
}

SEXP string_of(SEXP parts, int code) {
  if (code == ODX_MISSING_CODE) return NA_STRING;
  SEXP strings = VECTOR_ELT(parts, strings_part);
  SEXP string = STRING_ELT(strings, code);
  if (string == R_BlankString) {
    const auto start = static_cast<size_t>(REAL(VECTOR_ELT(parts, starts_part))[code]);
    const Rbyte* label = RAW(VECTOR_ELT(parts, letters_part)) + start;
    string = Rf_mkCharCE(reinterpret_cast<const char*>(label), CE_UTF8);
    SET_STRING_ELT(strings, code, string);
  }
  return string;
}

R_xlen_t row_count(SEXP parts) { return XLENGTH(VECTOR_ELT(parts, codes_part)); }

SEXP all_strings(SEXP parts) {
  const R_xlen_t rows = row_count(parts);
  const int* codes = INTEGER(VECTOR_ELT(parts, codes_part));
  SEXP strings = PROTECT(Rf_allocVector(STRSXP, rows));
  for (R_xlen_t row = 0; row < rows; ++row) {
    SET_STRING_ELT(strings, row, string_of(parts, codes[row]));
  }
  UNPROTECT(1);
  return strings;
}

SEXP expanded(SEXP text) {
  if (Rf_isNull(R_altrep_data2(text))) {
    PROTECT(text);
    R_set_altrep_data2(text, all_strings(R_altrep_data1(text)));
    UNPROTECT(1);
  }
  return R_altrep_data2(text);
}

SEXP lazy_element(SEXP text, R_xlen_t row) {
  if (!Rf_isNull(R_altrep_data2(text))) return STRING_ELT(R_altrep_data2(text), row);
  SEXP parts = R_altrep_data1(text);
  return string_of(parts, INTEGER(VECTOR_ELT(parts, codes_part))[row]);
}

}  // namespace

SEXP to_character(const odx_table* table, size_t column) {
  SEXP parts = PROTECT(coded_parts(table, column));
  SEXP text = row_count(parts) < shortest_lazy_text
                  ? all_strings(parts)
                  : R_new_altrep(lazy_text_class, parts, R_NilValue);
  UNPROTECT(1);
  return text;
}

void register_lazy_text(DllInfo* library) {
  lazy_text_class = R_make_altstring_class("lazy_text", "odx", library);
  R_set_altrep_Length_method(lazy_text_class,
                             [](SEXP text) { return row_count(R_altrep_data1(text)); });
  R_set_altvec_Dataptr_method(lazy_text_class, [](SEXP text, Rboolean /*writable*/) {
    return const_cast<void*>(DATAPTR_RO(expanded(text)));
  });
  R_set_altstring_Elt_method(lazy_text_class, lazy_element);
  R_set_altstring_Set_elt_method(lazy_text_class, [](SEXP text, R_xlen_t row, SEXP string) {
    SET_STRING_ELT(expanded(text), row, string);
  });
}

}  // namespace odx_r
