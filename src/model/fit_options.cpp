#include "model/fit_options.hpp"

#include "base/error.hpp"
#include "cbr/classifiers/classifier.hpp"

namespace odx {

FitOptions FitOptions::read(Options& options) {
  FitOptions read;
  read.columns = SchemaOptions::read(options);
  if (read.columns.outcome) read.cases = CaseOptions::read(options);
  read.detection = DetectorOptions::read(options, read.cases.has_value(),
                                         read.cases && read.cases->kind->is_vote);
  // The classic methods, which measure distances on a scale, keep their published definitions.
  if (read.detection.has_cell_model()) {
    read.columns.watches = true;
    read.history = static_cast<History>(options.choice("history", {"all", "past", "none"}).value());
  }
  read.columns.uses_history = read.history != History::none;
  if (options.has("alpha")) read.line_alpha = read.detection.alpha;
  constexpr size_t most_exact = size_t{1} << 53U;
  read.sampled_from = options.count("sampled_from", most_exact);
  options.finish(concat(" with method ", in_quotes(read.detection.method->name),
                        read.cases ? " and this classifier" : " and no outcome"));
  read.json = options.resolved();
  return read;
}

}  // namespace odx
