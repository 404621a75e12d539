#include "verbs/as_exported.hpp"

#include <unordered_map>

#include "base/error.hpp"
#include "table/numbers.hpp"

namespace odx {
namespace {

double exported(double value) {
  // Most values have few digits, and need no detour through text.
  const bool is_short = std::abs(value) < 1e9 && std::round(value * 1e6) / 1e6 == value;
  return is_short || !std::isfinite(value) ? value : plain_number(rounded_text(value, 15));
}

void export_all(double* values, size_t count) {
  std::transform(values, values + count, values, exported);
}

}  // namespace

Rows as_exported(const Model& model, const TrainingSet& set) {
  Rows rows = set.rows;
  Matrix values = *rows.values;
  export_all(values.data(), values.rows() * values.columns());
  rows.values = std::make_shared<const Matrix>(std::move(values));
  export_all(rows.results.data(), rows.results.size());
  if (!set.schema.time_is_date) export_all(rows.times.data(), rows.times.size());
  for (Breach& breach : rows.breaches) breach.value = exported(breach.value);
  if (const auto& estimator = (model.of_visits ? *model.of_visits : model).estimator) {
    const std::vector<double> outcomes = estimator->measurement().read(set.schema, rows);
    std::unordered_map<double, int32_t> codes;
    for (size_t row = 0; row < rows.size(); ++row) {
      if (is_missing(outcomes[row])) continue;
      rows.outcome[row] = codes.emplace(exported(outcomes[row]), rows.outcome[row]).first->second;
    }
  }
  return rows;
}

}  // namespace odx
