// odx_cbr_competence: what each case adds to the case base.
#include "base/error.hpp"
#include "batch/cases.hpp"
#include "batch/estimates.hpp"
#include "cbr/competence/solving.hpp"
#include "verbs/by_visit.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb competence_verb;

namespace {

// `of_case` for each precedent, and `absent` for the other rows.
template <class Value, class OfCase>
Array<Value> by_model_row(const Model& model, Value absent, const OfCase& of_case) {
  Array<Value> cells(model.rows.size(), absent);
  const Positions& rows = model.case_base->precedents().rows();
  for (size_t i = 0; i < rows.size(); ++i) cells[rows[i]] = static_cast<Value>(of_case(i));
  return cells;
}

void add_solving(const Model& model, const Solving& solving, const Context& context,
                 Result& result) {
  const size_t nodes = solving.sizes.size();
  std::vector<CaseKind> kinds(nodes);
  std::vector<size_t> coverage(nodes);
  std::vector<size_t> reachability(nodes);
  parallel_for(context, "comparing coverage", nodes, 256, [&](size_t node, size_t to, size_t) {
    for (; node < to; ++node) {
      kinds[node] = solving.kind(node, solving.sizes);
      coverage[node] = solving.count(node, solving.solved);
      reachability[node] = solving.count(node, solving.solvers);
    }
  });
  const auto of_node = [&](const auto& values) {
    return [&](size_t i) { return values[solving.node_of[i]]; };
  };
  const auto is_pivotal = [&](size_t i) { return of_node(kinds)(i) == CaseKind::pivotal; };
  result.add(Column::of_codes("category", by_model_row(model, missing_code, of_node(kinds)),
                              Strings({"auxiliary", "support", "spanning", "pivotal"})));
  result.add(
      Column::of_integers("coverage", by_model_row(model, missing_integer, of_node(coverage))));
  result.add(Column::of_integers("reachability",
                                 by_model_row(model, missing_integer, of_node(reachability))));
  result.add(Column::of_booleans("pivotal", by_model_row(model, missing_code, is_pivotal)));
}

Column inconsistent_cases(const Model& model, const Queries& cases, const DecisionRule& rule,
                          const Context& context) {
  const Decisions decisions = model.case_base->propose(cases, rule, false, context);
  const Positions& classes = model.case_base->precedents().classes();
  const auto is_contradicted = [&](size_t i) {
    const Decision& decision = decisions.rows[i];
    return decision.status == Status::ok && decision.best != static_cast<int32_t>(classes[i]);
  };
  return Column::of_booleans("inconsistent", by_model_row(model, missing_code, is_contradicted));
}

Column uses_of_cases(const Model& model, const Queries& queries, const Context& context) {
  const CaseBase& base = *model.case_base;
  std::vector<size_t> uses(model.rows.size());
  // In parts, so that the lists stay small however large k is.
  const size_t part = std::max<size_t>(1024, 4'000'000 / base.k());
  for (size_t from = 0; from < queries.size(); from += part) {
    Positions some = all_positions(std::min(part, queries.size() - from));
    for (uint32_t& row : some) row += from;
    for (const auto& listed : base.retrieve(queries.take(some), base.k(), context)) {
      for (const Neighbour& neighbour : listed) ++uses[neighbour.row];
    }
  }
  const auto of_case = [&](size_t i) { return uses[base.precedents().rows()[i]]; };
  return Column::of_integers("uses", by_model_row(model, missing_integer, of_case));
}

Table competence(const Model& model, const Table* table, Options& options, Context& context) {
  if (model.of_visits) {
    return answer_on_visits(competence_verb, model, table, {false, false}, options, context);
  }
  const CaseBase& base = case_base_of(model, options.verb());
  require_classes(model, options.verb());
  const CaseOptions fitted = *model.fit_options().cases;
  std::optional<double> radius = read_radius(options);
  const DecisionRule rule = read_decision(model, &options);
  options.finish();
  const Precedents& precedents = base.precedents();
  const Batch stored = Batch::read(model, nullptr, {}, {}, context);
  const Queries cases = stored.queries(model, false).take(precedents.rows());
  const Queries queries =
      table == nullptr
          ? cases
          : Batch::read(model, table, {}, {false, false}, context).queries(model, false);

  const size_t k = isolation_k(fitted, precedents);
  if (!radius) radius = fitted.radius;
  const Radii radii =
      radius ? Radii{*radius, *radius}
             : choose_radii(base.similarity(), Grid::of(precedents, context), k, context);
  if (!radius) {
    context.note(concat("Chosen from the data: a case solves others within a radius of ",
                        rounded_text(radii.solving, 4), ", and is isolated with at most ",
                        counted(k, "other"), " within ", rounded_text(radii.isolating, 4), "."));
  }

  Result result(competence_verb, stored.start_result(model, stored.positions, context), context);
  result.add(model.schema.outcomes.column("outcome", model.rows.outcome));
  add_solving(model, Solving::of(base.similarity(), radii.solving, context), context, result);
  result.add(inconsistent_cases(model, cases, rule, context));
  const std::vector<uint8_t> isolated =
      find_isolated(base.similarity(), k, radii.isolating, context);
  result.add(Column::of_booleans(
      "isolated", by_model_row(model, missing_code, [&](size_t i) { return isolated[i]; })));
  result.add(uses_of_cases(model, queries, context));
  return result.finish();
}

}  // namespace

extern const RowsVerb competence_verb{
    {"odx_cbr_competence",
     {"radius", "rule", "priors", "thresholds", "costs", "floor", "threads"},
     {as_integer("row"), if_given("id"), as_given("outcome"), as_text("category"),
      as_integer("coverage"), as_integer("reachability"), as_boolean("pivotal"),
      as_boolean("inconsistent"), as_boolean("isolated"), as_integer("uses")}},
    competence};

}  // namespace odx
