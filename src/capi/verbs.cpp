// The entry points of the verbs. Each one also puts its verb in the list that odx_verbs gives.
#include <array>
#include <utility>

#include "capi/handles.hpp"
#include "verbs/verb.hpp"

namespace odx {
extern const RowsVerb score_verb, explain_verb, cells_verb, neighbours_verb, check_verb,
    identify_verb, classify_verb, cbr_explain_verb, competence_verb, evaluate_verb;
extern const VerbOf<std::pair<Table, Table>, const Model&, const Table*> assess_verb;
extern const VerbOf<Table, const Model&> columns_verb;
extern const VerbOf<Table, const Table&> influence_verb;
extern const VerbOf<Model, const Table&> fit_verb;
extern const VerbOf<Model, const Model&, const Table&> retain_verb;
extern const VerbOf<Model, const Model&> prune_verb;
extern const VerbOf<std::string, const Model&> describe_verb;
extern const VerbOf<std::string, const Model&, const Table*> report_verb;
extern const VerbOf<std::string, const Table&> influence_report_verb;
}  // namespace odx

using namespace odx;
using namespace odx::capi;

namespace {

// The list is linked as the library is loaded, and never changes after.
struct Listing {
  static inline const Listing* first = nullptr;
  const Verb* verb;
  const Listing* next;

  explicit Listing(const Verb* listed) noexcept : verb(listed), next(std::exchange(first, this)) {}
};
template <const auto& verb>
const Listing listing{&verb};

const Model& input(const odx_model* model) { return model_of(model); }

// A table that a verb may require, or do without.
struct GivenTable {
  const odx_table* handle;
  operator const Table&() const { return required(handle, "table").value; }
  operator const Table*() const { return handle == nullptr ? nullptr : &handle->value; }
};
GivenTable input(const odx_table* table) { return {table}; }

template <const auto& verb, class... Handles>
auto run(odx_context& context, const char* json, Handles... handles) {
  Options options = Options::parse(json == nullptr ? "" : json, context.host);
  options.declare(listing<verb>.verb->name, verb.options);
  options.threads(context.call);
  return verb.run(input(handles)..., options, context.call);
}

template <const auto& verb, class Handle, class... Handles>
odx_status call(odx_context* context, const char* json, Handle** result, Handles... handles) {
  if (context != nullptr) context->verb = verb.name;
  return produce(context, result, [&] { return run<verb>(*context, json, handles...); });
}

Table declarations() {
  constexpr std::array type_names{"", "real", "integer", "boolean", "text", "category", "date"};
  constexpr std::array presences{"always", "if_given", "on_request"};
  static constexpr std::array headings{"verb", "part", "name", "default", "type", "presence"};
  std::array<std::vector<std::string>, headings.size()> cells;
  const auto add = [&cells](const std::array<std::string_view, headings.size()>& line) {
    for (size_t i = 0; i < line.size(); ++i) cells[i].emplace_back(line[i]);
  };
  for (const Listing* at = Listing::first; at != nullptr; at = at->next) {
    for (const auto& [name, fallback] : at->verb->options) {
      add({at->verb->name, "option", name, fallback == nullptr ? "" : fallback});
    }
    for (const auto& [name, type, presence] : at->verb->columns) {
      add({at->verb->name, "column", name, "", type_names[static_cast<size_t>(type)],
           presences[static_cast<size_t>(presence)]});
    }
  }
  Table table{cells[0].size(), {}, {}};
  for (size_t i = 0; i < cells.size(); ++i) table.add(Column::of_texts(headings[i], cells[i]));
  return table;
}

}  // namespace

odx_status odx_verbs(odx_context* context, odx_table** result) {
  return produce(context, result, declarations);
}

odx_status odx_fit(odx_context* context, const odx_table* table, const char* options,
                   odx_model** model) {
  return call<fit_verb>(context, options, model, table);
}

void odx_model_free(odx_model* model) { delete model; }

odx_status odx_describe(odx_context* context, const odx_model* model, odx_buffer** json) {
  return call<describe_verb>(context, nullptr, json, model);
}

odx_status odx_id_key(odx_context* context, const char* id, odx_buffer** key) {
  return produce(context, key, [&] { return std::string(id_key(&required(id, "id"))); });
}

odx_status odx_columns(odx_context* context, const odx_model* model, const char* options,
                       odx_table** result) {
  return call<columns_verb>(context, options, result, model);
}

odx_status odx_assess(odx_context* context, const odx_model* model, const odx_table* rows,
                      const char* options, odx_table** scores, odx_table** explanations) {
  if (explanations != nullptr) *explanations = nullptr;
  std::unique_ptr<odx_table> second;
  const odx_status status = produce(context, scores, [&] {
    required(explanations, "explanations");
    auto both = run<assess_verb>(*context, options, model, rows);
    second = std::make_unique<odx_table>(odx_table{std::move(both.second)});
    return std::move(both.first);
  });
  if (status == ODX_OK && explanations != nullptr) *explanations = second.release();
  return status;
}

odx_status odx_cbr_retain(odx_context* context, const odx_model* model, const odx_table* rows,
                          const char* options, odx_model** result) {
  return call<retain_verb>(context, options, result, model, rows);
}

odx_status odx_cbr_prune(odx_context* context, const odx_model* model, const char* options,
                         odx_model** result) {
  return call<prune_verb>(context, options, result, model);
}

odx_status odx_influence(odx_context* context, const odx_table* table, const char* options,
                         odx_table** result) {
  return call<influence_verb>(context, options, result, table);
}

odx_status odx_influence_report(odx_context* context, const odx_table* influence,
                                const char* options, odx_buffer** html) {
  return call<influence_report_verb>(context, options, html, influence);
}

odx_status odx_report(odx_context* context, const odx_model* model, const odx_table* rows,
                      const char* options, odx_buffer** html) {
  return call<report_verb>(context, options, html, model, rows);
}

odx_status odx_score(odx_context* context, const odx_model* model, const odx_table* rows,
                     const char* options, odx_table** result) {
  return call<score_verb>(context, options, result, model, rows);
}

odx_status odx_explain(odx_context* context, const odx_model* model, const odx_table* rows,
                       const char* options, odx_table** result) {
  return call<explain_verb>(context, options, result, model, rows);
}

odx_status odx_cells(odx_context* context, const odx_model* model, const odx_table* rows,
                     const char* options, odx_table** result) {
  return call<cells_verb>(context, options, result, model, rows);
}

odx_status odx_neighbours(odx_context* context, const odx_model* model, const odx_table* rows,
                          const char* options, odx_table** result) {
  return call<neighbours_verb>(context, options, result, model, rows);
}

odx_status odx_check(odx_context* context, const odx_model* model, const odx_table* rows,
                     const char* options, odx_table** result) {
  return call<check_verb>(context, options, result, model, rows);
}

odx_status odx_identify(odx_context* context, const odx_model* model, const odx_table* rows,
                        const char* options, odx_table** result) {
  return call<identify_verb>(context, options, result, model, rows);
}

odx_status odx_cbr_classify(odx_context* context, const odx_model* model, const odx_table* rows,
                            const char* options, odx_table** result) {
  return call<classify_verb>(context, options, result, model, rows);
}

odx_status odx_cbr_explain(odx_context* context, const odx_model* model, const odx_table* rows,
                           const char* options, odx_table** result) {
  return call<cbr_explain_verb>(context, options, result, model, rows);
}

odx_status odx_cbr_competence(odx_context* context, const odx_model* model,
                              const odx_table* queries, const char* options, odx_table** result) {
  return call<competence_verb>(context, options, result, model, queries);
}

odx_status odx_evaluate(odx_context* context, const odx_model* model, const odx_table* rows,
                        const char* options, odx_table** result) {
  return call<evaluate_verb>(context, options, result, model, rows);
}
