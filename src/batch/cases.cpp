#include "batch/cases.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "batch/assessment.hpp"
#include "detectors/tie_weights.hpp"

namespace odx {
namespace {

size_t listed_cases(const Model& model) {
  return model.estimator ? model.estimator->k() : model.case_base->k();
}

}  // namespace

const CaseBase& case_base_of(const Model& model, std::string_view verb) {
  if (!model.case_base) {
    fail(Fault::option, verb, R"( needs a case base: fit the model with the option "outcome")");
  }
  return *model.case_base;
}

DecisionRule read_decision(const Model& model, Options* options) {
  if (model.estimator)
    return DecisionRule::resolve({}, model.estimator->measurement().grades(), true);
  DecisionOptions read = model.fit_options().cases->decision;
  if (options != nullptr) read.read(*options, model.case_base->kind().has_posteriors);
  // An outcome that was retained after the fit has no prior among the fit's.
  return DecisionRule::resolve(read, model.schema.outcomes,
                               options == nullptr || !options->has("priors"));
}

Decisions propose(const Model& model, const Batch& batch, const DecisionRule& rule,
                  Breakdown breakdown, const Context& context) {
  Decisions decisions =
      model.case_base->propose(batch.queries(model, false), rule, breakdown, context);
  for (Decision& decision : decisions.rows) {
    if (!model.estimator) break;
    decision.confidence = missing_real;
    // A tie between two grades only puts the estimate between them.
    if (decision.status == Status::ambiguous) decision.status = Status::ok;
  }
  for (const Breach& breach : batch.rows.breaches) {
    Decision& decision = decisions.rows[breach.row];
    decision.status = Status::no_precedent;
    decision.gross_feature = static_cast<int32_t>(breach.feature);
    decision.confidence = std::min(decision.confidence, decision.share);
  }
  return decisions;
}

Array<int64_t> patients_behind(const Model& model, const Queries& queries, const Context& context) {
  const CaseBase& base = *model.case_base;
  const auto count = [&](Positions rows) {
    for (uint32_t& row : rows)
      row = model.patients.of_row(row) < 0 ? row : model.patients.of_row(row);
    std::sort(rows.begin(), rows.end());
    return std::unique(rows.begin(), rows.end()) - rows.begin();
  };
  if (!base.kind().is_vote)
    return Array<int64_t>(queries.size(), count(base.precedents().rows()) - 1);
  Array<int64_t> counts;
  for (const std::vector<Neighbour>& listed :
       base.retrieve(queries, listed_cases(model), context)) {
    Positions rows;
    for (const Neighbour& neighbour : listed) rows.push_back(neighbour.row);
    counts.push_back(count(std::move(rows)));
  }
  return counts;
}

Listings nearest_rows(const Model& model, const Batch& batch, std::optional<size_t> given_k,
                      const Context& context) {
  if (const auto& base = model.case_base) {
    return base->retrieve(batch.queries(model, false), given_k.value_or(listed_cases(model)),
                          context);
  }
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

size_t isolation_k(const CaseOptions& options, const Precedents& precedents) {
  constexpr size_t usual = 5;
  return options.k.value_or(std::min(usual, precedents.size() / 4));
}

}  // namespace odx
