// odx_neighbours: the nearest training rows, or a case base's precedents.
#include "base/error.hpp"
#include "base/limits.hpp"
#include "batch/assessment.hpp"
#include "detectors/tie_weights.hpp"
#include "verbs/verbs.hpp"

namespace odx {
namespace {

using Listings = std::vector<std::vector<Neighbour>>;

Listings nearest_in_groups(const Model& model, const Batch& batch, std::optional<size_t> given_k,
                           const Context& context) {
  Listings listings(batch.size());
  for_each_group(model, batch, false, context, [&](const GroupQueries& part, const Context& own) {
    const CalibratedDetector& detector = *part.group->detector;
    const size_t k = given_k.value_or(detector.detector().listed_neighbours());
    const Index& index = detector.index(own);
    index.search(detector.reference().scaling.apply(*part.queries.values, own),
                 part.queries.exclusions, {Reach::Kind::rows, k}, own,
                 [&](size_t i, const Neighbourhood& found, size_t) {
                   std::vector<Neighbour>& listed = listings[part.rows[i]];
                   listed = list_rows(index, found, part.queries.exclusions[i], k);
                   for (Neighbour& neighbour : listed)
                     neighbour.row = part.group->rows[neighbour.row];
                 });
  });
  return listings;
}

}  // namespace

Table neighbours(const Model& model, const Table* table, Options& options, Context& context) {
  options.threads(context);
  const Selection selection = Selection::read(options);
  const auto k = options.count("k", limits::k);
  options.finish("odx_neighbours");
  if (k > model.rows.size() - (table == nullptr ? 1 : 0)) settle_k(k, 0, model.rows.size());

  const Batch batch = Batch::read(model, table, selection, {!model.case_base, false}, context);
  const Listings listings =
      model.case_base ? model.case_base->retrieve(batch.queries(model, false),
                                                  k.value_or(model.case_base->k()), context)
                      : nearest_in_groups(model, batch, k, context);
  size_t lines = 0;
  size_t alone = 0;
  for (const auto& listed : listings) {
    lines += listed.size();
    alone += listed.empty() ? 1 : 0;
  }
  if (alone > 0) {
    context.note(concat("No neighbours are listed for ", counted(alone, "row"),
                        " with nothing to compare: no values, or no other rows in the group."));
  }

  Positions rows(lines);
  Positions others(lines);
  Array<int64_t> ranks(lines);
  Array<int64_t> numbers(lines);
  Array<double> distances(lines);
  for (size_t row = 0, line = 0; row < listings.size(); ++row) {
    for (size_t rank = 0; rank < listings[row].size(); ++rank, ++line) {
      rows[line] = row;
      others[line] = listings[row][rank].row;
      ranks[line] = static_cast<int64_t>(rank) + 1;
      numbers[line] = others[line] + context.first_row;
      distances[line] = listings[row][rank].distance;
    }
  }
  Table result = batch.start_result(model, rows, context);
  result.add(Column::of_integers("rank", std::move(ranks)));
  result.add(Column::of_integers("neighbour_row", std::move(numbers)));
  if (model.rows.id) result.add(model.rows.id->take(others, "neighbour_id"));
  result.add(Column::of_reals("distance", std::move(distances)));
  if (model.schema.outcome) {
    result.add(model.schema.outcomes.column("outcome", take(model.rows.outcome, others)));
  }
  if (model.rows.effect) result.add(model.rows.effect->take(others, "effect"));
  return result;
}

}  // namespace odx
