// What R can call. A verb is one line of `entries`.
#include <R_ext/Visibility.h>

#include <array>

#include "convert.h"

namespace odx_r {
namespace {

// Calls a verb with those of the model and the table that it takes.
template <auto verb, class Result>
Result ask(Call& call, const odx_model* model, const odx_table* table, const char* options) {
  using Out = typename Result::pointer*;
  if constexpr (std::is_invocable_v<decltype(verb), odx_context*, odx_table*, char*, Out>) {
    return call.make<Result>(verb, table, options);
  } else if constexpr (std::is_invocable_v<decltype(verb), odx_context*, odx_model*, char*, Out>) {
    return call.make<Result>(verb, model, options);
  } else {
    return call.make<Result>(verb, model, table, options);
  }
}

// `model` or `columns` is NULL if the verb does not take it.
template <auto function, class Result = Table>
SEXP verb(SEXP model, SEXP columns, SEXP options) {
  return answer([&](Call& call) {
    const odx_model* loaded = Rf_isNull(model) ? nullptr : to_model(call, model);
    const Table table = to_table(call, columns);
    Result result = ask<function, Result>(call, loaded, table.get(), to_json(options).c_str());
    if constexpr (std::is_same_v<Result, Table>) {
      return to_data_frame(result.get());
    } else if constexpr (std::is_same_v<Result, Buffer>) {
      return new_text(odx_buffer_data(result.get()));
    } else {
      const size_t cells = odx_table_row_count(table.get()) * odx_table_column_count(table.get());
      return to_bytes(std::move(result),
                      cells * sizeof(double) + (loaded == nullptr ? 0 : size_of(model)));
    }
  });
}

SEXP describe(SEXP model) {
  return answer([&](Call& call) { return description_of(call, model); });
}

SEXP json(SEXP options) {
  return answer([&](Call& /*call*/) { return new_text(to_json(options)); });
}

SEXP save_file(SEXP model, SEXP path) {
  return answer([&](Call& call) {
    call.run(odx_save_file, to_model(call, model), CHAR(STRING_ELT(path, 0)));
    return R_NilValue;
  });
}

SEXP load_file(SEXP path, SEXP size) {
  return answer([&](Call& call) {
    return to_bytes(call.make<Model>(odx_load_file, CHAR(STRING_ELT(path, 0))),
                    static_cast<size_t>(Rf_asReal(size)));
  });
}

template <class... Arguments>
R_CallMethodDef entry(const char* name, SEXP (*function)(Arguments...)) {
  // By way of void (*)(), to which compilers let any function be cast without a warning.
  return {name, reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(function)),
          sizeof...(Arguments)};
}

void register_entries(DllInfo* library) {
  const std::array entries{
      entry("fit", verb<odx_fit, Model>),
      entry("score", verb<odx_score>),
      entry("explain", verb<odx_explain>),
      entry("cells", verb<odx_cells>),
      entry("neighbours", verb<odx_neighbours>),
      entry("check", verb<odx_check>),
      entry("identify", verb<odx_identify>),
      entry("classify", verb<odx_cbr_classify>),
      entry("cbr_explain", verb<odx_cbr_explain>),
      entry("competence", verb<odx_cbr_competence>),
      entry("evaluate", verb<odx_evaluate>),
      entry("report", verb<odx_report, Buffer>),
      entry("retain", verb<odx_cbr_retain, Model>),
      entry("prune", verb<odx_cbr_prune, Model>),
      entry("columns", verb<odx_columns>),
      entry("describe", describe),
      entry("influence", verb<odx_influence>),
      entry("influence_report", verb<odx_influence_report, Buffer>),
      entry("json", json),
      entry("as_utf8", marked_as_utf8),
      entry("patient_places", patient_places),
      entry("save_file", save_file),
      entry("load_file", load_file),
      R_CallMethodDef{nullptr, nullptr, 0},
  };
  R_registerRoutines(library, nullptr, entries.data(), nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
}

}  // namespace
}  // namespace odx_r

// NOLINTNEXTLINE(readability-identifier-naming): R looks for this name.
extern "C" attribute_visible void R_init_odx(DllInfo* library) {
  odx_r::register_entries(library);
  odx_r::register_lazy_text(library);
  odx_r::register_model_bytes(library);
}
