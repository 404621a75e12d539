#include "dataset/reference_rows.hpp"

#include <algorithm>

#include "base/quantiles.hpp"

namespace odx {

Sufficiency::Weights Sufficiency::weights_of(const double* row, const Scaling& scaling) {
  Weights weights;
  for (size_t j = 0; j < scaling.features.size(); ++j) {
    const FeatureScale& scale = scaling.features[j];
    if (is_missing(row[j])) continue;
    weights.all += scale.weight;
    if (!scale.categorical) weights.numeric += scale.weight;
    if (!scale.is_discrete()) weights.measured += scale.weight;
  }
  return weights;
}

double ReferenceRows::patients_with(size_t feature, const PatientRows& rows) const {
  double count = 0;
  int64_t counted = INT64_MIN;
  for (const auto& [patient, row] : rows) {
    if (patient == counted || is_missing((*values)[row][feature])) continue;
    counted = patient;
    ++count;
  }
  return count;
}

size_t ReferenceRows::gaps(const double* row) const {
  size_t count = 0;
  for (size_t j = 0; j < width(); ++j)
    count += is_missing(row[j]) && scaling.features[j].weight > 0 ? 1 : 0;
  return count;
}

ReferenceRows ReferenceRows::take(const Positions& rows) const {
  return {std::make_shared<const Matrix>(values->take(rows)),
          patients.empty() ? patients : odx::take(patients, rows), scaling};
}

Space ReferenceRows::space(Metric metric) const {
  Space space{metric, {}};
  for (const FeatureScale& scale : scaling.features) {
    const double step = std::min(scale.weight / scale.unit, largest_coordinate);
    const double gap = std::min(scale.spread / scale.unit * scale.weight, largest_coordinate);
    space.axes.push_back(scale.categorical ? Axis{true, step, 0, step, step}
                                           : Axis{false, 1, scale.apply(scale.median), gap, gap});
  }
  return space;
}

Index ReferenceRows::index(Metric metric, const Context& context) const {
  const auto changes_nothing = [](const FeatureScale& scale) {
    return scale.categorical || (scale.centre == 0 && scale.unit == 1 && scale.weight == 1);
  };
  if (all_of(scaling.features, changes_nothing)) return {space(metric), values, patients};
  return {space(metric), scaling.apply(*values, context), patients};
}

Queries Queries::take(const Positions& rows) const {
  return {std::make_shared<const Matrix>(values->take(rows)), odx::take(exclusions, rows)};
}

Queries Queries::slice(size_t first, size_t count) const {
  if (count == size()) return *this;
  Matrix rows(count, values->columns());
  std::copy_n((*values)[first], count * rows.columns(), rows.data());
  const Exclusion* begin = &exclusions[first];
  return {std::make_shared<const Matrix>(std::move(rows)), {begin, begin + count}};
}

Queries Queries::of_training(const ReferenceRows& reference, const Positions& rows) {
  const bool is_whole = rows.size() == reference.size() && std::is_sorted(rows.begin(), rows.end());
  Queries queries{
      is_whole ? reference.values : std::make_shared<const Matrix>(reference.values->take(rows)),
      {}};
  queries.exclusions.reserve(rows.size());
  for (const uint32_t row : rows) queries.exclusions.push_back(reference.self(row));
  return queries;
}

// The slack keeps a row with exactly half from depending on the order of a sum.
double least_weight(std::vector<double> observed) {
  return quantile(observed, 0.5) / 2 * (1 - tie_tolerance);
}

Sufficiency::Sufficiency(const Matrix& training, const Scaling& scaling) {
  // In a complete table, one row stands for all.
  const size_t rows = training.is_complete() ? 1 : training.rows();
  std::vector<Weights> observed(rows);
  for (size_t row = 0; row < rows; ++row) observed[row] = weights_of(training[row], scaling);
  *this = Sufficiency(observed);
}

Sufficiency::Sufficiency(const std::vector<Weights>& training) {
  for (const auto kind : {&Weights::all, &Weights::numeric, &Weights::measured}) {
    least_.*kind = least_weight(mapped(training, kind));
  }
}

bool Sufficiency::is_thin(const Weights& has) const {
  return has.all == 0 || has.all < least_.all || has.numeric < least_.numeric ||
         has.measured < least_.measured;
}

Metric read_metric(Options& options) {
  return static_cast<Metric>(options.choice("metric", {"euclidean", "manhattan"}).value());
}

}  // namespace odx
