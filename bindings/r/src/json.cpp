#include <algorithm>
#include <climits>
#include <cmath>
#include <nlohmann/json.hpp>

#include "convert.h"

namespace odx_r {
namespace {

using Json = nlohmann::json;

// R writes 5 for a count, and means the integer.
Json json_number(double value) {
  if (std::trunc(value) == value && std::fabs(value) < 0x1p63) return static_cast<int64_t>(value);
  return value;
}

const char* utf8(SEXP string) {
  const char* text = nullptr;
  safely([&] {
    text = utf8_of(string);
    return R_NilValue;
  });
  return text;
}

Json json_value(SEXP value);

Json json_element(SEXP vector, R_xlen_t i) {
  switch (TYPEOF(vector)) {
    case VECSXP:
      return json_value(VECTOR_ELT(vector, i));
    case LGLSXP:
      return elements<int>(vector)[i] != 0;
    case INTSXP:
      return elements<int>(vector)[i];
    case REALSXP:
      if (Rf_inherits(vector, "integer64")) return elements<int64_t>(vector)[i];
      return json_number(elements<double>(vector)[i]);
    case STRSXP:
      return utf8(elements<SEXP>(vector)[i]);
    default:
      throw Failure{ODX_ERROR_OPTION, "an option must be numbers, text, or TRUE or FALSE"};
  }
}

Json json_value(SEXP value) {
  if (Rf_isNull(value)) return nullptr;
  const R_xlen_t size = Rf_xlength(value);
  const bool is_list = TYPEOF(value) == VECSXP;
  if (!is_list && size == 1) return json_element(value, 0);
  SEXP names = is_list ? Rf_getAttrib(value, R_NamesSymbol) : R_NilValue;
  Json json = Rf_isNull(names) ? Json::array() : Json::object();
  for (R_xlen_t i = 0; i < size; ++i) {
    if (Rf_isNull(names)) {
      json.push_back(json_element(value, i));
    } else {
      json[utf8(STRING_ELT(names, i))] = json_element(value, i);
    }
  }
  return json;
}

SEXP r_string(const std::string& text) { return Rf_mkCharCE(text.c_str(), CE_UTF8); }

SEXP r_value(const Json& json);

SEXP r_texts(const Json::array_t& texts) {
  SEXP vector = PROTECT(Rf_allocVector(STRSXP, static_cast<R_xlen_t>(texts.size())));
  R_xlen_t i = 0;
  for (const Json& text : texts) {
    SET_STRING_ELT(vector, i++, r_string(*text.get_ptr<const std::string*>()));
  }
  UNPROTECT(1);
  return vector;
}

SEXP r_list(const Json& json) {
  const auto size = static_cast<R_xlen_t>(json.size());
  SEXP list = PROTECT(Rf_allocVector(VECSXP, size));
  SEXP names = PROTECT(Rf_allocVector(STRSXP, size));
  R_xlen_t i = 0;
  for (auto item = json.begin(); item != json.end(); ++item, ++i) {
    SET_VECTOR_ELT(list, i, r_value(*item));
    if (json.is_object()) SET_STRING_ELT(names, i, r_string(item.key()));
  }
  if (json.is_object()) Rf_setAttrib(list, R_NamesSymbol, names);
  UNPROTECT(2);
  return list;
}

SEXP r_value(const Json& json) {
  if (json.is_null()) return R_NilValue;
  if (json.is_boolean()) return Rf_ScalarLogical(static_cast<int>(json.get<bool>()));
  if (json.is_string()) return Rf_ScalarString(r_string(*json.get_ptr<const std::string*>()));
  if (json.is_number()) {
    const auto number = json.get<double>();
    const bool is_count = json.is_number_integer() && std::fabs(number) <= INT_MAX;
    return is_count ? Rf_ScalarInteger(static_cast<int>(number)) : Rf_ScalarReal(number);
  }
  const bool holds_texts =
      json.is_array() &&
      std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_string(); });
  return holds_texts ? r_texts(*json.get_ptr<const Json::array_t*>()) : r_list(json);
}

// In backticks unless R would take it bare. A JSON string is also an R string, which may stand for
// a name that has escapes.
std::string r_name(const std::string& name) {
  constexpr std::string_view reserved =
      " if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA NA_integer_ "
      "NA_real_ NA_character_ NA_complex_ ";
  constexpr std::string_view bare =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  const std::string quoted = Json(name).dump();
  if (quoted.find_first_of("\\`") != std::string::npos) return quoted;
  const bool is_bare = bare.find(name[0]) < bare.find('0') &&
                       name.find_first_not_of(bare) == std::string::npos &&
                       reserved.find(" " + name + " ") == std::string::npos;
  return is_bare ? name : "`" + name + "`";
}

std::string r_code(const nlohmann::ordered_json& value) {
  if (value.is_boolean()) return value == true ? "TRUE" : "FALSE";
  if (!value.is_structured()) return value.dump(-1, ' ', true);
  std::string items;
  for (const auto& item : value.items()) {
    items += items.empty() ? "" : ", ";
    items += (value.is_object() ? r_name(item.key()) + " = " : "") + r_code(item.value());
  }
  if (value.is_object()) return "list(" + items + ")";
  return value.size() == 1 ? items : "c(" + items + ")";
}

}  // namespace

const char* spell_in_r(void* text, const char* json) {
  return static_cast<std::string*>(text)
      ->assign(r_code(nlohmann::ordered_json::parse(json)))
      .c_str();
}

std::string to_json(SEXP options) {
  if (Rf_xlength(options) == 0) return "{}";
  try {
    return json_value(options).dump();
  } catch (const Json::type_error&) {
    throw Failure{ODX_ERROR_OPTION,
                  "an option holds text that is not UTF-8: read the file with its encoding, as in "
                  "read.csv(fileEncoding = \"latin1\")"};
  }
}

SEXP from_json(const char* text) {
  const Json json = Json::parse(text);
  return safely([&] { return r_value(json); });
}

}  // namespace odx_r
