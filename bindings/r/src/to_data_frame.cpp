// Everything here runs inside one safely(), and so owns nothing that has a destructor.
#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

#include "convert.h"

namespace odx_r {
namespace {

SEXP with_class(SEXP vector, const char* name) {
  PROTECT(vector);
  Rf_classgets(vector, PROTECT(Rf_mkString(name)));
  UNPROTECT(2);
  return vector;
}

SEXP real_vector(const double* values, R_xlen_t rows) {
  SEXP vector = Rf_allocVector(REALSXP, rows);
  std::transform(values, values + rows, REAL(vector),
                 [na = NA_REAL](double value) { return std::isnan(value) ? na : value; });
  return vector;
}

// R's own integers if they all fit, else bit64's.
SEXP integer_vector(const int64_t* values, R_xlen_t rows) {
  SEXP narrow = Rf_allocVector(INTSXP, rows);
  bool fits = true;
  std::transform(values, values + rows, INTEGER(narrow), [&, na = NA_INTEGER](int64_t value) {
    if (value == ODX_MISSING_INTEGER) return na;
    fits &= value >= -INT_MAX && value <= INT_MAX;
    return static_cast<int>(value);
  });
  if (fits) return narrow;
  SEXP wide = Rf_allocVector(REALSXP, rows);
  std::memcpy(REAL(wide), values, static_cast<size_t>(rows) * sizeof(int64_t));
  return with_class(wide, "integer64");
}

SEXP logical_vector(const int32_t* codes, R_xlen_t rows) {
  SEXP vector = Rf_allocVector(LGLSXP, rows);
  std::transform(codes, codes + rows, LOGICAL(vector),
                 [na = NA_LOGICAL](int32_t code) { return code == ODX_MISSING_CODE ? na : code; });
  return vector;
}

SEXP column_vector(const odx_table* table, size_t column, R_xlen_t rows) {
  switch (odx_table_type(table, column)) {
    case ODX_TYPE_REAL:
      return real_vector(odx_table_reals(table, column), rows);
    case ODX_TYPE_DATE:
      return with_class(real_vector(odx_table_reals(table, column), rows), "Date");
    case ODX_TYPE_INTEGER:
      return integer_vector(odx_table_integers(table, column), rows);
    case ODX_TYPE_BOOLEAN:
      return logical_vector(odx_table_codes(table, column), rows);
    default:
      return to_character(table, column);
  }
}

// R's short form of the row names 1 to `rows`.
SEXP automatic_row_names(R_xlen_t rows) {
  SEXP names = Rf_allocVector(INTSXP, rows == 0 ? 0 : 2);
  if (rows > 0) {
    INTEGER(names)[0] = NA_INTEGER;
    INTEGER(names)[1] = -static_cast<int>(rows);
  }
  return names;
}

}  // namespace

SEXP to_data_frame(const odx_table* table) {
  if (odx_table_row_count(table) > INT_MAX) {
    throw Failure{ODX_ERROR_LIMIT, "the result is too long for a data frame: ask for fewer rows"};
  }
  const auto rows = static_cast<R_xlen_t>(odx_table_row_count(table));
  const auto columns = static_cast<R_xlen_t>(odx_table_column_count(table));
  return safely([&] {
    SEXP frame = PROTECT(Rf_allocVector(VECSXP, columns));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, columns));
    for (R_xlen_t i = 0; i < columns; ++i) {
      const auto column = static_cast<size_t>(i);
      SET_STRING_ELT(names, i, Rf_mkCharCE(odx_table_name(table, column), CE_UTF8));
      SET_VECTOR_ELT(frame, i, column_vector(table, column, rows));
    }
    Rf_setAttrib(frame, R_NamesSymbol, names);
    Rf_setAttrib(frame, R_RowNamesSymbol, PROTECT(automatic_row_names(rows)));
    with_class(frame, "data.frame");
    UNPROTECT(3);
    return frame;
  });
}

}  // namespace odx_r
