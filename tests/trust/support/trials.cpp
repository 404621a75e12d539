#include "trials.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "patients.hpp"
#include "payload.hpp"

namespace trust {

std::string Trial::answer(const odx_model* model) const {
  const Owned<odx_context> context(odx_context_new());
  Outputs outputs;
  if (call(context.get(), model, outputs) != ODX_OK) {
    throw std::runtime_error(name + ": " + odx_context_error(context.get()));
  }
  return outputs.bits();
}

static bool depends_on_the_method(const Verb& verb) {
  const std::string& name = verb.name;
  return name == "fit" || name == "score" || name == "explain" || name == "save" || name == "load";
}

void for_each_trial(size_t rows, int threads, const std::function<void(const Trial&)>& run) {
  for (size_t kind = 0; kind < model_kinds().size(); ++kind) {
    const std::string& fit_options = model_kinds()[kind];
    const Owned<odx_table> training = table_for_kind(fit_options, rows, 1);
    const Owned<odx_table> fresh = table_for_kind(fit_options, rows, 2);
    const std::string stored = stored_bytes(fitted(training.get(), fit_options).get());
    for (const Verb& verb : verbs()) {
      if (verb.needs_outcome && fit_options.find("outcome") == std::string::npos) continue;
      const bool needs_classes = verb.name == "competence" || verb.name == "prune";
      if (needs_classes && fit_options.find("diagnosis") == std::string::npos) continue;
      // A long table cannot be pruned.
      if (verb.name == "prune" && fit_options.find("values_from") != std::string::npos) continue;
      if (verb.name == "influence" && kind > 0) continue;  // It takes no model.
      if (kind >= first_detector_only_kind && !depends_on_the_method(verb)) continue;
      const std::string name = verb.name + " with model " + std::to_string(kind);
      const std::string options =
          with_threads(verb.name == "fit" ? fit_options : verb.options, threads);
      run({name, verb, options, fresh.get(), stored});
      if (verb.reads == Reads::model_and_any_rows) {
        run({name + " on its own rows", verb, options, nullptr, stored});
      }
    }
  }
  if (threads > 1) return;  // These are too small for workers.
  for (const std::string& stored : format_1_models()) {
    run({"load of format 1", verb_named("load"), "", nullptr, stored});
  }
}

std::vector<size_t> fault_steps(size_t count, size_t most, size_t most_in_full) {
  most = std::min(count, std::getenv("ODX_EVERY_FAULT") ? most_in_full : most);
  std::vector<size_t> steps(most);
  for (size_t i = 0; i < most; ++i) steps[i] = (2 * i + 1) * count / (2 * most);
  return steps;
}

}  // namespace trust
