// The columns in which a batch has changed since the fit, and the note that warns of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "batch/batch.hpp"

namespace odx {

// What the verbs that give verdicts have in common: the options `rows`, `id` and
// `changed`. A caller that scores a table in parts gives, as `changed`, the names that odx_check
// found in the whole.
struct BatchOptions {
  Selection selection;
  std::optional<std::vector<std::string>> changed;

  static BatchOptions read(Options& options);
};

struct CheckedBatch {
  Batch batch;  // the selected rows
  // The columns in which the whole table fails odx_check. Under a cursor that takes a pass over the
  // table, so it is asked only if a row is flagged.
  std::function<std::vector<std::string>()> changed;

  // Notes each problem.
  static CheckedBatch read(const Model& model, const Table* table, const BatchOptions& options,
                           Needs needs, Context& context);
  // The result column `note`: each row's own, and the warning on the rows `flagged`.
  Column notes(const Positions& flagged) const;
};

}  // namespace odx
