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

// Cuts all the dates to whole minutes or seconds, if the stored ones or the new ones are such.
void cut_to_coarser(Array<double>& days, size_t stored) {
  const auto milliseconds = [](double day) { return std::round(86400e3 * day); };
  const auto first_new = days.begin() + static_cast<ptrdiff_t>(std::min(stored, days.size()));
  for (const double unit : {60e3, 1e3}) {
    const auto is_whole = [&](double day) {
      return is_missing(day) || std::fmod(milliseconds(day), unit) == 0;
    };
    if (!std::all_of(days.begin(), first_new, is_whole) &&
        !std::all_of(first_new, days.end(), is_whole))
      continue;
    for (double& day : days) day = std::floor(milliseconds(day) / unit) * unit / 86400e3;
    return;
  }
}

}  // namespace

Rows as_exported(const Model& model, const TrainingSet& set) {
  Rows rows = set.rows;
  Matrix values = *rows.values;
  export_all(values.data(), values.rows() * values.columns());
  rows.values = std::make_shared<const Matrix>(std::move(values));
  export_all(rows.results.data(), rows.results.size());
  if (set.schema.time_is_date) {
    cut_to_coarser(rows.times, model.rows.size());
  } else {
    export_all(rows.times.data(), rows.times.size());
  }
  for (Breach& breach : rows.breaches) breach.value = exported(breach.value);
  if (const auto& estimator = (model.of_visits ? *model.of_visits : model).estimator) {
    const std::vector<double> outcomes = estimator->measurement().read(set.schema, rows);
    std::unordered_map<double, int32_t> codes;
    for (size_t row = 0; row < rows.size(); ++row) {
      int32_t& code = rows.outcome[row];
      code = is_missing(outcomes[row]) ? missing_code
                                       : codes.emplace(exported(outcomes[row]), code).first->second;
    }
  }
  return rows;
}

}  // namespace odx
