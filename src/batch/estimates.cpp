#include "batch/estimates.hpp"

#include "base/error.hpp"
#include "batch/cases.hpp"

namespace odx {

void require_classes(const Model& model, std::string_view what) {
  if (!model.estimator) return;
  fail(Fault::option, what, " needs classes, but the outcome ",
       in_quotes(model.schema.outcome.value_or("")),
       " is a measurement; for classes, group its values into ranges and fit again");
}

std::vector<Estimate> estimate_rows(const Model& model, const Batch& batch,
                                    const Decisions& decisions, const Context& context) {
  std::vector<Estimate> estimates = model.estimator->estimate(batch.queries(model, false), context);
  for (size_t i = 0; i < estimates.size(); ++i) {
    if (decisions.rows[i].best == missing_code) estimates[i] = {};
  }
  return estimates;
}

Support support_rows(const Model& model, const Batch& batch, const Decisions& decisions,
                     const Context& context) {
  const Queries queries = batch.queries(model, false);
  if (!model.estimator) return find_support(*model.case_base, queries, decisions, context);
  Support support{std::vector<Contest>(batch.size()), {}};
  model.estimator->estimate(queries, context, &support.amounts);
  const Listings listings = nearest_rows(model, batch, std::nullopt, context);
  for (size_t i = 0; i < batch.size(); ++i) {
    support.contests[i].precedents = mapped(listings[i], &Neighbour::row);
    if (listings[i].empty())
      std::fill_n(support.amounts[i], support.amounts.columns(), missing_real);
  }
  return support;
}

}  // namespace odx
