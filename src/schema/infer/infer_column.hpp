// Decides the role of one training column, and freezes how its cells are read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/magnitudes.hpp"
#include "checks/sentinels.hpp"
#include "schema/infer/set_aside.hpp"
#include "schema/schema.hpp"

namespace odx {

// What the options ask of one column.
struct Request {
  std::optional<Role> role;  // if it is not to be a feature
  bool is_grouping = false;
  bool is_named = false;     // in `features`
  bool is_left_out = false;  // of `features`
  std::optional<Role> type;
  std::optional<double> weight;
  std::optional<std::vector<std::string>> missing;
  Limits limits;
  std::optional<char> decimal;
  bool finds_codes = true;
  bool may_be_watched = false;
};

// One request a source. Refuses unknown names, and options that contradict each other.
std::vector<Request> column_requests(const SchemaOptions& options,
                                     const std::vector<Source>& sources);

struct InferredColumn {
  Reason reason = Reason::none;
  bool has_inferred_role = false;  // as the patient, the time or a part of a result
  Feature feature;                 // of an outcome or `by` column, only the categories
  Cells cells;
  std::unique_ptr<const Column> watchable;  // the values, if it is set aside but could be watched
  Sentinels sentinels;
  std::optional<TwoSizes> two_sizes;
  bool is_factor_of_numbers = false;  // with so many that they are likely measurements
  size_t partial_dates = 0;
  bool has_short_years = false;
  bool is_coded = false;  // its numbers were taken for the codes of categories
  size_t limit_cells = 0;
  size_t breaches = 0;  // values outside the option `limits`
  size_t stray_cells = 0;
  std::vector<std::string> stray_words;  // the commonest few, in quotes
};

struct WholeTable {
  const Table& table;
  size_t filled_rows;
  const Context& context;
};

// Sets the feature's landmarks, and what follows from them. It reorders the values, which are not
// none.
void set_landmarks(std::vector<double>& values, Feature& feature);

// Completes `source`, which the cells of the result refer to.
InferredColumn infer_column(const Column& column, const Request& request, const WholeTable& whole,
                            Source& source);

// Equal for cells that mean the same, whatever their form: 1, "1.0" and TRUE.
uint64_t constant_hash(std::string_view label, const CellRules& rules);

}  // namespace odx
