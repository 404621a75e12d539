#include "cbr/case_options.hpp"

#include "base/error.hpp"
#include "cbr/classifiers/classifier.hpp"

namespace odx {
namespace {

void read_by_label(Options& options, const char* key, const Interval& interval,
                   DecisionOptions::ByLabel& values) {
  std::optional<Options> given = options.object(key);
  if (!given) return;
  values.clear();
  for (const std::string& label : given->keys()) {
    if (const auto value = given->number(label, interval)) values[label] = *value;
  }
}

std::vector<double> by_class(const DecisionOptions::ByLabel& given, const char* key,
                             const Categories& outcomes, double otherwise) {
  std::vector<double> values(outcomes.labels.size(), otherwise);
  for (const auto& [label, value] : given) {
    const int32_t found = outcomes.find(label);
    if (found == missing_code) {
      fail(Fault::option, key, " names ", in_quotes(label), ", but the outcomes are ",
           quoted_list(outcomes.labels));
    }
    values[found] = value;
  }
  return values;
}

std::vector<double> resolve_priors(const DecisionOptions::ByLabel& given,
                                   const Categories& outcomes, bool lenient) {
  double sum = 0;
  for (const auto& prior : given) sum += prior.second;
  std::vector<double> priors = by_class(given, "priors", outcomes, 0);
  for (size_t c = 0; c < priors.size(); ++c) {
    if (priors[c] > 0) continue;
    if (!lenient) {
      fail(Fault::option, "priors needs a value for every outcome, and lacks ",
           in_quotes(outcomes.labels[c]));
    }
    priors[c] = sum / static_cast<double>(given.size());
  }
  return priors;
}

}  // namespace

void DecisionOptions::read(Options& options, bool has_posteriors) {
  constexpr Interval positive{1e-100, 1e100, "a number above 0"};
  read_by_label(options, "costs", positive, costs);
  if (!has_posteriors) return;
  const std::optional<size_t> rule = options.choice("rule", {"map", "ml"});
  if (rule) ignores_priors = *rule == 1;
  if (ignores_priors && options.has("priors")) {
    fail(Fault::option, R"(rule "ml" uses no priors: leave them out, or give rule "map")");
  }
  read_by_label(options, "priors", positive, priors);
  read_by_label(options, "thresholds", closed_share, thresholds);
  floor = options.number("floor", closed_share).value_or(floor);
}

DecisionRule DecisionRule::resolve(const DecisionOptions& options, const Categories& outcomes,
                                   bool lenient) {
  DecisionRule decision;
  if (options.ignores_priors) {
    decision.priors.assign(outcomes.labels.size(), 1);
  } else if (!options.priors.empty()) {
    decision.priors = resolve_priors(options.priors, outcomes, lenient);
  }
  decision.thresholds = by_class(options.thresholds, "thresholds", outcomes, 0);
  decision.costs = by_class(options.costs, "costs", outcomes, 1);
  decision.floor = options.floor;
  return decision;
}

bool DecisionRule::to_claims(const double* cases, std::vector<double>& chances) const {
  const size_t classes = chances.size();
  if (!priors.empty()) {
    for (size_t c = 0; c < classes; ++c) chances[c] *= cases[c] > 0 ? priors[c] / cases[c] : 0;
    const double total = sum_of(chances);
    for (double& chance : chances) chance = total > 0 ? chance / total : 0;
  }
  const auto reaches = [&](size_t c) { return chances[c] > 0 && chances[c] >= thresholds[c]; };
  bool is_reached = false;
  for (size_t c = 0; c < classes; ++c) is_reached = is_reached || reaches(c);
  for (size_t c = 0; c < classes; ++c) chances[c] *= !is_reached || reaches(c) ? costs[c] : 0;
  return is_reached;
}

CaseOptions CaseOptions::read(Options& options) {
  std::vector<std::string> names;
  for (const ClassifierKind* kind : all_classifiers()) names.emplace_back(kind->name);
  CaseOptions read;
  read.kind = all_classifiers()[options.choice("classifier", names).value()];
  read.radius = read_radius(options);
  read.has_weights = options.has("weights");
  read.has_scale = options.has("scale");
  read.drop_outliers = options.flag("drop_outliers");
  read.decision.read(options, read.kind->has_posteriors);
  if (read.kind->configure != nullptr) read.kind->configure(options, read);
  return read;
}

std::optional<double> read_radius(Options& options) {
  return options.number("radius", non_negative);
}

}  // namespace odx
