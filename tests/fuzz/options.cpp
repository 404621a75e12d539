// Options: the first byte picks the verb, the second the kind of model, and the rest is the JSON.
#include "support/fuzzing.hpp"

namespace trust {
namespace {

std::string input_for(const std::string& verb, size_t kind, const std::string& options) {
  const auto position = &verb_named(verb) - verbs().data();
  return std::string{static_cast<char>(position), static_cast<char>(kind)} + options;
}

std::vector<Owned<odx_model>> fit_each_kind() {
  std::vector<Owned<odx_model>> models;
  for (const std::string& kind : model_kinds())
    models.push_back(fitted(table_for_kind(kind, seed_rows, 1).get(), kind));
  return models;
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> inputs = {
      input_for("fit", 0, R"({"outcome": "diagnosis", "classifier": "bayes", "rule": "map",
        "priors": {"anaemia": 0.1, "healthy": 0.9}, "thresholds": {"anaemia": 0.5}, "floor": 0.2})"),
      input_for("explain", 0, R"({"id": ["P200001"], "columns": ["age", "sex"]})"),
      input_for("report", 0, R"({"labels": {"hgb": "H\u00e4moglobin"}, "precedents": true})"),
      input_for("report", 6, R"({"top": 5, "reviewed": ["a"]})"),
      input_for("classify", 0, R"({"costs": {"anaemia": 20}, "votes": true})"),
      input_for("score", 7, R"({"id": ["P200001"], "changed": ["K"]})"),
      input_for("evaluate", 1, R"({"truth": "course"})"),
      input_for("influence", 0, R"({"response": "age", "cutoff": "large", "id": "patient"})"),
  };
  for (size_t kind = 0; kind < model_kinds().size(); ++kind) {
    inputs.push_back(input_for("fit", kind, model_kinds()[kind]));
  }
  for (const Verb& verb : verbs()) inputs.push_back(input_for(verb.name, 0, verb.options));
  return inputs;
}

void try_input(std::string_view input) {
  static const auto models = fit_each_kind();
  if (input.size() < 2) return;
  const Verb& verb = verbs()[static_cast<unsigned char>(input[0]) % verbs().size()];
  const size_t kind = static_cast<unsigned char>(input[1]) % models.size();
  const Owned<odx_table> rows = table_for_kind(model_kinds()[kind], seed_rows, 2);
  const std::string options(input.substr(2));
  Outputs outputs;
  call_soundly(verb, {nullptr, models[kind].get(), rows.get(), options.c_str()}, outputs);
  if (outputs.model) loaded(stored_bytes(outputs.model));
}

}  // namespace trust
