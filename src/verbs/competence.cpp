// odx_cbr_competence: what each case adds to the case base.
#include "base/error.hpp"
#include "batch/cases.hpp"
#include "batch/estimates.hpp"
#include "cbr/competence/solving.hpp"
#include "detectors/tie_weights.hpp"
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
  parallel_for(context, "comparing coverage", nodes, 256, [&](size_t at, size_t to, size_t) {
    for (; at < to; ++at) {
      const uint32_t node = solving.tour[at];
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

// How often each case is among the k that are listed for a query.
class Uses {
 public:
  Uses(const CaseBase& base, const Queries& queries, const Context& context)
      : base_(base),
        queries_(queries),
        index_(base.similarity().index(context)),
        lone_classes_(base.similarity().duplicates(context).lone_classes),
        by_worker_(worker_count(context, queries.size())) {}

  void add(size_t query, const Neighbourhood& found, size_t worker) {
    // With nothing to compare, every case would be at a distance of 0.
    if (base_.observed_weight((*queries_.values)[query]) == 0) return;
    Positions& uses = by_worker_[worker];
    uses.resize(lone_classes_.size());
    const auto is_lone = [&](const Neighbour& each) {
      return lone_classes_[each.row] != Duplicates::shared;
    };
    if (found.size <= base_.k() && all_of(found, is_lone)) {
      for (const Neighbour& each : found) ++uses[each.row];
      return;
    }
    for (const Neighbour& each : list_rows(index_, found, queries_.exclusions[query], base_.k()))
      ++uses[each.row];
  }

  size_t of(size_t of_case) const {
    size_t sum = 0;
    for (const Positions& uses : by_worker_) sum += uses.empty() ? 0 : uses[of_case];
    return sum;
  }

 private:
  const CaseBase& base_;
  const Queries& queries_;
  const Index& index_;
  const std::vector<uint16_t>& lone_classes_;
  std::vector<Positions> by_worker_;
};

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
  const Queries cases =
      Queries::of_training(precedents.reference(), all_positions(precedents.size()));
  const Queries queries =
      table == nullptr
          ? cases
          : precedents.among_cases(
                Batch::read(model, table, {}, {false, false}, context).queries(model, false));

  const size_t k = isolation_k(fitted, precedents);
  if (!radius) radius = fitted.radius;
  const Radii radii =
      radius ? Radii{*radius, *radius} : choose_radii(base.similarity(), base.sample(), k, context);
  if (!radius) {
    context.note(concat("Chosen from the data: a case solves others within a radius of ",
                        rounded_text(radii.solving, 4), ", and is isolated with at most ",
                        counted(k, "other"), " within ", rounded_text(radii.isolating, 4), "."));
  }

  // One search of the cases serves every column.
  SolvingSearch solving(base.similarity(), radii.solving, context);
  Uses uses(base, queries, context);
  std::vector<uint8_t> isolated(precedents.size());
  const auto look_on = [&](size_t i, const Neighbourhood& found, size_t worker) {
    solving.offer(i, found, worker);
    const double distance = kth_distance(found, k + 1);
    isolated[i] = distance == HUGE_VAL || !is_in_reach(distance, radii.isolating) ? 1 : 0;
    if (table == nullptr) uses.add(i, found, worker);
  };
  const Decisions decisions = base.propose_among_cases(cases, rule, Breakdown::none, context,
                                                       {std::max(k + 1, base.k()), look_on});
  if (table != nullptr) {
    base.similarity().search(
        queries, {Reach::Kind::rows, base.k()}, context,
        [&](size_t i, const Neighbourhood& found, size_t worker) { uses.add(i, found, worker); });
  }
  const auto is_contradicted = [&](size_t i) {
    const Decision& decision = decisions.rows[i];
    return decision.status == Status::ok &&
           decision.best != static_cast<int32_t>(precedents.classes()[i]);
  };

  Result result(competence_verb, stored.start_result(model, stored.positions, context), context);
  result.add(model.schema.outcomes.column("outcome", model.rows.outcome));
  add_solving(model, std::move(solving).finish(), context, result);
  result.add(
      Column::of_booleans("inconsistent", by_model_row(model, missing_code, is_contradicted)));
  result.add(Column::of_booleans(
      "isolated", by_model_row(model, missing_code, [&](size_t i) { return isolated[i]; })));
  result.add(Column::of_integers(
      "uses", by_model_row(model, missing_integer, [&](size_t i) { return uses.of(i); })));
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
