// The verbs of the public API. Each reads its options, refuses the rest, and then works. A null
// table means the training rows.
#pragma once

#include <string>
#include <utility>

#include "model/model.hpp"

namespace odx {

using Verb = Table(const Model& model, const Table* table, Options& options, Context& context);

Verb score, explain, neighbours, check, identify, classify, competence, evaluate;

// The results of score and of explain.
std::pair<Table, Table> assess(const Model& model, const Table* table, Options& options,
                               Context& context);
Table columns(const Model& model, Options& options);
std::string describe(const Model& model);
std::string report(const Model& model, const Table* table, Options& options, Context& context);

Model retain(const Model& model, const Table& table, Options& options, Context& context);
Model prune(const Model& model, Options& options, Context& context);

Table influence(const Table& table, Options& options, Context& context);
std::string influence_report(const Table& influence, Options& options, Context& context);

}  // namespace odx
