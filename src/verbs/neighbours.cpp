// odx_neighbours: the nearest training rows, or a case base's precedents.
#include "base/error.hpp"
#include "base/limits.hpp"
#include "batch/cases.hpp"
#include "detectors/tie_weights.hpp"
#include "verbs/by_visit.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb neighbours_verb;

namespace {

Table neighbours(const Model& model, const Table* table, Options& options, Context& context) {
  const Selection selection = Selection::read(options);
  if (model.of_visits) {
    return answer_by_visit(neighbours_verb, model, table, {selection, std::vector<std::string>()},
                           options, context);
  }
  const auto k = options.count("k", limits::k);
  options.finish();
  require_wide(model, concat(R"(without an "outcome", )", options.verb()));
  if (k > model.rows.size() - (table == nullptr ? 1 : 0)) settle_k(k, 0, model.rows.size());

  const Batch batch = Batch::read(model, table, selection, {!model.case_base, false}, context);
  const Listings listings = nearest_rows(model, batch, k, context);
  Positions rows;
  Positions ranks;  // from 0
  size_t alone = 0;
  for (uint32_t row = 0; row < listings.size(); ++row) {
    rows.insert(rows.end(), listings[row].size(), row);
    for (uint32_t rank = 0; rank < listings[row].size(); ++rank) ranks.push_back(rank);
    alone += listings[row].empty() ? 1 : 0;
  }
  if (alone > 0) {
    context.note(concat("No neighbours are listed for ", counted(alone, "row"),
                        " with nothing to compare: no values, or no other rows in the group."));
  }

  const auto neighbour = [&](size_t line) { return listings[rows[line]][ranks[line]]; };
  Positions others(rows.size());
  for (size_t line = 0; line < rows.size(); ++line) others[line] = neighbour(line).row;
  Result result(neighbours_verb, batch.start_result(model, rows, context), context);
  result.fill("rank", [&](size_t line) { return ranks[line] + 1; });
  result.fill("neighbour_row", [&](size_t line) { return others[line] + context.first_row; });
  if (model.rows.id) result.add(model.rows.id->take(others, "neighbour_id"));
  result.fill("distance", [&](size_t line) { return neighbour(line).distance; });
  if (model.schema.outcome) {
    result.add(model.schema.outcomes.column("outcome", take(model.rows.outcome, others)));
  }
  if (model.rows.effect) result.add(model.rows.effect->take(others, "effect"));
  return result.finish();
}

}  // namespace

extern const RowsVerb neighbours_verb{
    {"odx_neighbours",
     {"rows", "id", "k", "threads"},
     {as_integer("row"), if_given("id"), as_integer("rank"), as_integer("neighbour_row"),
      if_given("neighbour_id"), as_real("distance"), if_given("outcome"), if_given("effect")}},
    neighbours};

}  // namespace odx
