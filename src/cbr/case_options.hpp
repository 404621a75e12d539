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

// How posteriors become a proposal. A fit sets these, and a call may override them.
struct DecisionOptions {
  using ByLabel = std::map<std::string, double>;

  bool ignores_priors = false;  // the rule `ml`
  ByLabel priors;
  ByLabel thresholds;
  double floor = 0;

  // Replaces what `options` gives.
  void read(Options& options);
};

// DecisionOptions for the classes of one case base.
struct DecisionRule {
  std::vector<double> priors;      // by class; empty for the shares among the cases
  std::vector<double> thresholds;  // by class
  double floor = 0;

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
