// R's strings as UTF-8. R may leave these by longjmp, so nothing here has a destructor.
#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "convert.h"

namespace odx_r {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
}

bool is_valid_utf8(SEXP string) {
  SEXP call = PROTECT(Rf_lang2(Rf_install("validUTF8"), R_NilValue));
  SETCADR(call, Rf_ScalarString(string));
  const bool is_valid = Rf_asLogical(Rf_eval(call, R_BaseEnv)) == TRUE;
  UNPROTECT(1);
  return is_valid;
}

}  // namespace

// read.csv() leaves a file's bytes unmarked, and R takes them to be in the locale's encoding. In
// the C locale it translates them to escapes such as <c3><a4>, and in Latin-1 each byte to a
// letter.
const char* utf8_of(SEXP string) {
  const char* bytes = CHAR(string);
  const cetype_t mark = Rf_getCharCE(string);
  if (mark == CE_BYTES) return bytes;
  const char* translated = Rf_translateCharUTF8(string);
  if (translated == bytes || mark != CE_NATIVE) return translated;
  const bool is_foreign = is_plain_ascii(translated) || (MB_CUR_MAX == 1 && is_valid_utf8(string));
  return is_foreign ? bytes : translated;
}

SEXP marked_as_utf8(SEXP strings) {
  if (TYPEOF(strings) != STRSXP) return strings;
  SEXP marked = strings;
  for (R_xlen_t i = 0; i < XLENGTH(strings); ++i) {
    SEXP string = STRING_ELT(strings, i);
    if (Rf_getCharCE(string) == CE_UTF8 || is_plain_ascii(CHAR(string))) continue;
    if (marked == strings) marked = PROTECT(Rf_duplicate(strings));
    SEXP text = PROTECT(Rf_mkCharCE(utf8_of(string), CE_UTF8));
    if (is_valid_utf8(text)) SET_STRING_ELT(marked, i, text);
    UNPROTECT(1);
  }
  if (marked != strings) UNPROTECT(1);
  return marked;
}

}  // namespace odx_r
