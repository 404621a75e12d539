// The verbs.
#include "verbs/verbs.hpp"

#include "capi/handles.hpp"

using namespace odx;
using namespace odx::capi;

namespace {

template <class Verb, class Handle>
odx_status on_rows(Verb& verb, odx_context* context, const odx_model* model, const odx_table* rows,
                   const char* json, Handle** result) {
  return run_verb(context, json, result, [&](Options& options, Context& call) {
    return verb(model_of(model), rows_of(rows), options, call);
  });
}

template <class Verb, class Handle>
odx_status on_table(Verb& verb, odx_context* context, const odx_table* table, const char* json,
                    Handle** result) {
  return run_verb(context, json, result, [&](Options& options, Context& call) {
    return verb(table_of(table), options, call);
  });
}

}  // namespace

odx_status odx_fit(odx_context* context, const odx_table* table, const char* options,
                   odx_model** model) {
  return on_table(fit, context, table, options, model);
}

void odx_model_free(odx_model* model) { delete model; }

odx_status odx_describe(odx_context* context, const odx_model* model, odx_buffer** json) {
  return produce(context, json, [&] { return describe(model_of(model)); });
}

odx_status odx_id_key(odx_context* context, const char* id, odx_buffer** key) {
  return produce(context, key, [&] { return std::string(id_key(&required(id, "id"))); });
}

odx_status odx_columns(odx_context* context, const odx_model* model, const char* options,
                       odx_table** result) {
  return run_verb(context, options, result,
                  [&](Options& read, Context&) { return columns(model_of(model), read); });
}

odx_status odx_assess(odx_context* context, const odx_model* model, const odx_table* rows,
                      const char* options, odx_table** scores, odx_table** explanations) {
  if (explanations != nullptr) *explanations = nullptr;
  std::unique_ptr<odx_table> second;
  const odx_status status = run_verb(context, options, scores, [&](Options& read, Context& call) {
    required(explanations, "explanations");
    auto both = assess(model_of(model), rows_of(rows), read, call);
    second = std::make_unique<odx_table>(odx_table{std::move(both.second)});
    return std::move(both.first);
  });
  if (status == ODX_OK && explanations != nullptr) *explanations = second.release();
  return status;
}

odx_status odx_cbr_retain(odx_context* context, const odx_model* model, const odx_table* rows,
                          const char* options, odx_model** result) {
  return run_verb(context, options, result, [&](Options& read, Context& call) {
    return retain(model_of(model), table_of(rows), read, call);
  });
}

odx_status odx_cbr_prune(odx_context* context, const odx_model* model, const char* options,
                         odx_model** result) {
  return run_verb(context, options, result,
                  [&](Options& read, Context& call) { return prune(model_of(model), read, call); });
}

odx_status odx_influence(odx_context* context, const odx_table* table, const char* options,
                         odx_table** result) {
  return on_table(influence, context, table, options, result);
}

odx_status odx_influence_report(odx_context* context, const odx_table* influence,
                                const char* options, odx_buffer** html) {
  return on_table(influence_report, context, influence, options, html);
}

odx_status odx_report(odx_context* context, const odx_model* model, const odx_table* rows,
                      const char* options, odx_buffer** html) {
  return on_rows(report, context, model, rows, options, html);
}

odx_status odx_score(odx_context* context, const odx_model* model, const odx_table* rows,
                     const char* options, odx_table** result) {
  return on_rows(score, context, model, rows, options, result);
}

odx_status odx_explain(odx_context* context, const odx_model* model, const odx_table* rows,
                       const char* options, odx_table** result) {
  return on_rows(explain, context, model, rows, options, result);
}

odx_status odx_neighbours(odx_context* context, const odx_model* model, const odx_table* rows,
                          const char* options, odx_table** result) {
  return on_rows(neighbours, context, model, rows, options, result);
}

odx_status odx_check(odx_context* context, const odx_model* model, const odx_table* rows,
                     const char* options, odx_table** result) {
  return on_rows(check, context, model, rows, options, result);
}

odx_status odx_identify(odx_context* context, const odx_model* model, const odx_table* rows,
                        const char* options, odx_table** result) {
  return on_rows(identify, context, model, rows, options, result);
}

odx_status odx_cbr_classify(odx_context* context, const odx_model* model, const odx_table* rows,
                            const char* options, odx_table** result) {
  return on_rows(classify, context, model, rows, options, result);
}

odx_status odx_cbr_competence(odx_context* context, const odx_model* model,
                              const odx_table* queries, const char* options, odx_table** result) {
  return on_rows(competence, context, model, queries, options, result);
}

odx_status odx_evaluate(odx_context* context, const odx_model* model, const odx_table* rows,
                        const char* options, odx_table** result) {
  return on_rows(evaluate, context, model, rows, options, result);
}
