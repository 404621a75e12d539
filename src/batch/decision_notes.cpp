#include "batch/decision_notes.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace odx {
namespace {

// The features whose absence is worth a note even beside a proposal: those that most cases have,
// and that hold a tenth of the weight and twice their share of it.
std::vector<bool> deciding_features(const Schema& schema, const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double least =
      total * std::max(0.1, std::min(0.25, 2 / static_cast<double>(used_features(schema).size())));
  std::vector<bool> decides;
  for (size_t j = 0; j < weights.size(); ++j) {
    const size_t gaps = schema.sources[schema.features[j].source].missing;
    decides.push_back(weights[j] >= least && 2 * gaps < schema.filled_rows);
  }
  return decides;
}

}  // namespace

DecisionNotes::DecisionNotes(const Model& model, std::vector<std::string> names)
    : base_(*model.case_base),
      names_(names.empty() ? mapped(model.schema.features, &Feature::name) : std::move(names)),
      decides_(deciding_features(model.schema, base_.stakes())) {}

std::string DecisionNotes::of(const double* row, const Decision& decision) const {
  const std::vector<double>& weights = base_.stakes();
  if (decision.gross_feature != missing_code) {
    return concat(in_quotes(names_[decision.gross_feature]),
                  is_missing(row[decision.gross_feature]) ? " is outside its limits"
                                                          : " is far outside the cases' range");
  }
  if (decision.needed_feature != missing_code) {
    return concat("lacks ", in_quotes(names_[decision.needed_feature]),
                  ", which is needed to rule out another outcome");
  }
  if (decision.status == Status::no_precedent) {
    return "no case is like this row as a whole; odx_explain shows what sets it apart";
  }
  if (decision.status == Status::ambiguous && decision.is_levelled) {
    return "one outcome is the likeliest, but the costs or priors make it a tie with another";
  }
  const bool is_thin = decision.status == Status::insufficient_data;
  Positions lacking;
  for (const uint32_t j : base_.precedents().named_order()) {
    if (is_missing(row[j]) && (is_thin ? weights[j] > 0 : decides_[j])) lacking.push_back(j);
  }
  if (lacking.empty()) return is_thin ? "no other patient's case is there to compare with" : "";
  std::stable_sort(lacking.begin(), lacking.end(),
                   [&](uint32_t a, uint32_t b) { return weights[a] > weights[b]; });
  return concat("lacks ", quoted_list(take(names_, lacking), 4));
}

}  // namespace odx
