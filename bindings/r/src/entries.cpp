// What R can call. A verb that takes a model and rows and gives a table is one line of `entries`.
#include <R_ext/Visibility.h>

#include <array>

#include "convert.h"

namespace odx_r {
namespace {

size_t size_in_memory(const odx_table* table) {
  return odx_table_row_count(table) * odx_table_column_count(table) * sizeof(double);
}

size_t size_argument(SEXP size) { return static_cast<size_t>(Rf_asReal(size)); }

SEXP page_text(const Buffer& page) { return new_text(odx_buffer_data(page.get())); }

SEXP fit(SEXP columns, SEXP options) {
  return answer([&](Call& call) {
    const Table table = to_table(call, columns);
    return to_bytes(call.make<Model>(odx_fit, table.get(), to_json(options).c_str()),
                    size_in_memory(table.get()));
  });
}

template <class Result, class Verb>
Result ask(Call& call, Verb verb, SEXP model, SEXP columns, SEXP options) {
  const odx_model* loaded = to_model(call, model);
  const Table table = to_table(call, columns);
  return call.make<Result>(verb, loaded, table.get(), to_json(options).c_str());
}

template <auto verb>
SEXP table_verb(SEXP model, SEXP columns, SEXP options) {
  return answer([&](Call& call) {
    return to_data_frame(ask<Table>(call, verb, model, columns, options).get());
  });
}

SEXP report(SEXP model, SEXP columns, SEXP options) {
  return answer([&](Call& call) {
    return page_text(ask<Buffer>(call, odx_report, model, columns, options));
  });
}

SEXP retain(SEXP model, SEXP columns, SEXP options, SEXP size) {
  return answer([&](Call& call) {
    return to_bytes(ask<Model>(call, odx_cbr_retain, model, columns, options), size_argument(size));
  });
}

SEXP prune(SEXP model, SEXP options, SEXP size) {
  return answer([&](Call& call) {
    return to_bytes(
        call.make<Model>(odx_cbr_prune, to_model(call, model), to_json(options).c_str()),
        size_argument(size));
  });
}

SEXP column_roles(SEXP model, SEXP options) {
  return answer([&](Call& call) {
    return to_data_frame(
        call.make<Table>(odx_columns, to_model(call, model), to_json(options).c_str()).get());
  });
}

SEXP describe(SEXP model) {
  return answer([&](Call& call) { return description_of(call, model); });
}

SEXP influence(SEXP columns, SEXP options) {
  return answer([&](Call& call) {
    const Table table = to_table(call, columns);
    return to_data_frame(
        call.make<Table>(odx_influence, table.get(), to_json(options).c_str()).get());
  });
}

SEXP influence_report(SEXP columns, SEXP options) {
  return answer([&](Call& call) {
    const Table table = to_table(call, columns);
    return page_text(
        call.make<Buffer>(odx_influence_report, table.get(), to_json(options).c_str()));
  });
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
                    size_argument(size));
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
      entry("fit", fit),
      entry("score", table_verb<odx_score>),
      entry("explain", table_verb<odx_explain>),
      entry("neighbours", table_verb<odx_neighbours>),
      entry("check", table_verb<odx_check>),
      entry("identify", table_verb<odx_identify>),
      entry("classify", table_verb<odx_cbr_classify>),
      entry("competence", table_verb<odx_cbr_competence>),
      entry("evaluate", table_verb<odx_evaluate>),
      entry("report", report),
      entry("retain", retain),
      entry("prune", prune),
      entry("columns", column_roles),
      entry("describe", describe),
      entry("influence", influence),
      entry("influence_report", influence_report),
      entry("json", json),
      entry("as_utf8", marked_as_utf8),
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
