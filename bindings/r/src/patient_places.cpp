// Gives each patient a fixed, evenly spread place from 0 to 1, by which a table that is read in
// pieces can be parted or sampled without parting a patient. The library says which ids are one.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "convert.h"

namespace odx_r {
namespace {

// The last step of SplitMix64.
double place_of_bits(uint64_t bits) {
  bits += 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
  return static_cast<double>((bits ^ bits >> 31U) >> 11U) * 0x1p-53;
}

// FNV-1a.
double place_of_key(std::string_view key) {
  uint64_t bits = 0xCBF29CE484222325U;
  for (const char byte : key) bits = (bits ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return key.empty() ? NA_REAL : place_of_bits(bits);
}

double place_of_integer(int64_t id) {
  return id == ODX_MISSING_INTEGER ? NA_REAL : place_of_bits(static_cast<uint64_t>(id));
}

// A driver may give one piece of a column as integers and the next as doubles.
double place_of_real(double id) {
  if (std::isnan(id)) return NA_REAL;
  if (id == std::floor(id) && std::abs(id) < 0x1p63) {
    return place_of_integer(static_cast<int64_t>(id));
  }
  uint64_t bits = 0;
  std::memcpy(&bits, &id, sizeof bits);
  return place_of_bits(bits);
}

double place_of_text(Call& call, SEXP id) {
  if (id == NA_STRING) return NA_REAL;
  const char* text = nullptr;
  safely([&] {
    text = utf8_of(id);
    return R_NilValue;
  });
  return place_of_key(odx_buffer_data(call.make<Buffer>(odx_id_key, text).get()));
}

}  // namespace

SEXP patient_places(SEXP ids) {
  return answer([&](Call& call) -> SEXP {
    const auto count = static_cast<size_t>(XLENGTH(ids));
    const Rcpp::Shield<SEXP> result(new_vector(REALSXP, count));
    double* places = REAL(result);
    if (TYPEOF(ids) == STRSXP) {
      const SEXP* texts = elements<SEXP>(ids);
      for (size_t i = 0; i < count; ++i) places[i] = place_of_text(call, texts[i]);
    } else if (Rf_inherits(ids, "integer64")) {
      std::transform(elements<int64_t>(ids), elements<int64_t>(ids) + count, places,
                     place_of_integer);
    } else {
      std::transform(elements<double>(ids), elements<double>(ids) + count, places, place_of_real);
    }
    return result;
  });
}

}  // namespace odx_r
