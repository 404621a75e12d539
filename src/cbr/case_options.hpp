// The options that concern case-based reasoning.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/options.hpp"
#include "schema/schema.hpp"
#include "search/space.hpp"

namespace odx {

struct ClassifierKind;

// How the chances of the classes become a proposal. A fit sets these, and a call may override them.
struct DecisionOptions {
  using ByLabel = std::map<std::string, double>;

  bool ignores_priors = false;  // the rule `ml`
  ByLabel priors;
  ByLabel thresholds;
  ByLabel costs;  // of missing each class
  double floor = 0;

  // Replaces what `options` gives. A classifier without posteriors takes only the costs.
  void read(Options& options, bool has_posteriors);
};

// DecisionOptions for the classes of one case base.
struct DecisionRule {
  std::vector<double> priors;      // by class; empty for the shares among the cases
  std::vector<double> thresholds;  // by class
  std::vector<double> costs;       // by class
  double floor = 0;

  // Turns the classes' chances into their claims to be proposed: the cost that each would save. A
  // class under its threshold has none, unless all are; then it returns false. Priors replace the
  // classes' shares of `cases`.
  bool to_claims(const double* cases, std::vector<double>& chances) const;

  // A class that the priors leave out is an error, unless `lenient`: then it gets their mean.
  static DecisionRule resolve(const DecisionOptions& options, const Categories& outcomes,
                              bool lenient);
};

struct CaseOptions {
  const ClassifierKind* kind = nullptr;
  std::optional<size_t> k;
  std::optional<Metric> metric;
  std::optional<double> radius;
  bool has_weights = false;
  bool has_scale = false;
  bool drop_outliers = false;
  bool normal_density = false;
  DecisionOptions decision;

  // Reads the options of a fit that concern case-based reasoning.
  static CaseOptions read(Options& options);
};

std::optional<double> read_radius(Options& options);

}  // namespace odx
