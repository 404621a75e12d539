// What the verbs of a case base share.
#pragma once

#include <string_view>

#include "model/model.hpp"

namespace odx {

// Refuses a model that has no outcome.
const CaseBase& case_base_of(const Model& model, std::string_view verb);

// The fit's decision rule, with what `options` changes in it.
DecisionRule read_decision(const Model& model, Options& options);

// The neighbours that make a case not `isolated`, less one: the fit's k, if it was given.
size_t isolation_k(const CaseOptions& options, const Precedents& precedents);

}  // namespace odx
