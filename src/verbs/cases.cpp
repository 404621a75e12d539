#include "verbs/cases.hpp"

#include "base/error.hpp"

namespace odx {

const CaseBase& case_base_of(const Model& model, std::string_view verb) {
  if (!model.case_base) {
    fail(Fault::option, verb, R"( needs a case base: fit the model with the option "outcome")");
  }
  return *model.case_base;
}

DecisionRule read_decision(const Model& model, Options& options) {
  DecisionOptions read;
  if (model.case_base->kind().has_posteriors) {
    read = model.fit_options().cases->decision;
    read.read(options);
  }
  // An outcome that was retained after the fit has no prior among the fit's.
  return DecisionRule::resolve(read, model.schema.outcomes, !options.has("priors"));
}

size_t isolation_k(const CaseOptions& options, const Precedents& precedents) {
  constexpr size_t usual = 5;
  return options.k.value_or(std::min(usual, precedents.size() / 4));
}

}  // namespace odx
