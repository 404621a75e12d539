// The options of a fit. A model keeps them, and is refitted under them.
#pragma once

#include "cbr/case_options.hpp"
#include "detectors/calibrated_detector.hpp"
#include "detectors/history/line.hpp"

namespace odx {

// Which of these a fit accepts depends on its method and classifier.
inline constexpr std::initializer_list<Option> declared_fit_options{
    // The columns
    "features", "id", "time", "names_from", "values_from", "units_from", "by", "outcome", "effect",
    "types", "weights", "missing", "limits", "decimal", "sampled_from",
    // The detector. A case base takes `k`, `metric` and `scale` only if they are given.
    Option("method", R"("auto")"), Option("history", R"("all")"), "k",
    Option("aggregate", R"("mean")"), Option("metric", R"("euclidean")"), "radius",
    Option("scale", R"("robust")"), Option("alpha", "0.01"), "contamination",
    Option("trees", "100"), "sample_size", "hidden", "epochs", Option("learning_rate", "0.02"),
    // The case base
    Option("classifier", R"("distance")"), Option("drop_outliers", "false"),
    Option("density", R"("robust")"), Option("rule", R"("map")"), "priors", "thresholds", "costs",
    Option("floor", "0.25"), "threads"};

struct FitOptions {
  SchemaOptions columns;
  std::optional<CaseOptions> cases;
  DetectorOptions detection;
  History history = History::none;
  // A long table has about ten lines for each row of its wide form.
  double line_alpha = 0.001;
  std::optional<size_t> sampled_from;
  std::string json;  // as resolved

  // Refuses the keys that nothing reads.
  static FitOptions read(Options& options);
};

}  // namespace odx
