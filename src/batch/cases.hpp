// What the verbs and the report ask of a case base, and of a row's nearest rows.
#pragma once

#include <string_view>

#include "batch/batch.hpp"

namespace odx {

// Refuses a model that has no outcome.
const CaseBase& case_base_of(const Model& model, std::string_view verb);

// The fit's decision rule, with what `options` changes in it.
DecisionRule read_decision(const Model& model, Options* options = nullptr);

// The case base's decisions. No case is a precedent for a row with a value outside its limits.
Decisions propose(const Model& model, const Batch& batch, const DecisionRule& rule,
                  Breakdown breakdown, const Context& context);

// At least so many patients stand behind each row's vote.
Array<int64_t> patients_behind(const Model& model, const Queries& queries, const Context& context);

// For each row, the nearest of its group's training rows, or a case base's precedents.
using Listings = std::vector<std::vector<Neighbour>>;
Listings nearest_rows(const Model& model, const Batch& batch, std::optional<size_t> given_k,
                      const Context& context);

// The neighbours that make a case not `isolated`, less one: the fit's k, if it was given.
size_t isolation_k(const CaseOptions& options, const Precedents& precedents);

}  // namespace odx
