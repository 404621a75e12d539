#include "detectors/columnwise/sums.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

// Of some parts: their number is not needed, given how they are correlated.
struct PartMoments {
  double mean = 0;
  double deviations = 0;
  double variances = 0;

  void add(double part_mean, double deviation) {
    mean += part_mean;
    deviations += deviation;
    variances += deviation * deviation;
  }
  // The sum of the products of each two different deviations.
  double products() const { return deviations * deviations - variances; }
  double variance(double correlation) const { return variances + correlation * products(); }
};

}  // namespace

GapStretch::GapStretch(const Matrix& parts, const Context& context)
    : means_(parts.rows(), 0), deviations_(parts.rows(), 0) {
  const size_t rows = parts.columns();
  // Each part is capped, or a few errors would make up most of its variance.
  std::vector<double> caps(parts.rows(), 0);
  parallel_each(context, "gaps", parts.rows(), 1 + 50'000 / (rows + 1), [&](size_t j, size_t) {
    std::vector<double> observed(parts[j], parts[j] + rows);
    observed = filtered(std::move(observed), [](double part) { return !is_missing(part); });
    if (observed.empty()) return;
    caps[j] = std::min(quantile(observed, 0.995), 1e120);
    const auto count = static_cast<double>(observed.size());
    for (double& part : observed) part = std::min(part, caps[j]);
    means_[j] = sum_of(observed) / count;
    for (double& part : observed) part = (part - means_[j]) * (part - means_[j]);
    deviations_[j] = std::sqrt(sum_of(observed) / count);
  });

  std::vector<PartMoments> seen(rows);
  std::vector<PartMoments> at_most(rows);
  for (size_t j = 0; j < parts.rows(); ++j) {
    for (size_t row = 0; row < rows; ++row) {
      if (is_missing(parts[j][row])) continue;
      seen[row].add(0, std::min(parts[j][row], caps[j]) - means_[j]);
      at_most[row].add(0, deviations_[j]);
    }
  }
  const double most = sum_of(mapped(at_most, &PartMoments::products));
  if (most > 0) {
    correlation_ = std::clamp(sum_of(mapped(seen, &PartMoments::products)) / most, 0.0, 1.0);
  }
}

double GapStretch::whole(double sum, const double* values) const {
  if (!has_missing(values, means_.size())) return sum;
  PartMoments all;
  PartMoments present;
  for (size_t j = 0; j < means_.size(); ++j) {
    all.add(means_[j], deviations_[j]);
    if (!is_missing(values[j])) present.add(means_[j], deviations_[j]);
  }
  if (all.mean == present.mean && all.variances == present.variances) return sum;
  const double variance = present.variance(correlation_);
  // Parts that never vary, but for rounding, say nothing of those that do.
  const double factor =
      variance > 1e-12 * all.variances ? std::sqrt(all.variance(correlation_) / variance) : 1;
  return all.mean + (sum - present.mean) * factor;
}

void share_out(double score, const double* parts, const double* values, const Scaling& scaling,
               double* contribution) {
  const size_t width = scaling.features.size();
  double total = 0;
  for (size_t j = 0; j < width; ++j) total += contribution[j] = is_missing(parts[j]) ? 0 : parts[j];
  if (!(total > std::numeric_limits<double>::min() * std::max(score, 1.0))) {
    total = 0;
    for (size_t j = 0; j < width; ++j)
      total += contribution[j] = !is_missing(values[j]) && scaling.features[j].weight > 0 ? 1 : 0;
  }
  const double factor = total > 0 ? score / total : 0;
  for (size_t j = 0; j < width; ++j) contribution[j] *= factor;
}

double largest_weight(const Scaling& scaling) {
  double largest = std::numeric_limits<double>::min();
  for (const FeatureScale& scale : scaling.features) largest = std::max(largest, scale.weight);
  return largest;
}

size_t read_sample_size(Options& options, size_t usual) {
  usual = std::clamp<size_t>(options.usual("usual_sample_size", usual), 2, limits::sample_size);
  const size_t size = options.count("sample_size", limits::sample_size).value_or(usual);
  if (size < 2) fail(Fault::option, R"(the option "sample_size" must be 2 or more, not 1)");
  return size;
}

std::optional<Calibration> calibrate_held_out(const ReferenceRows& reference,
                                              std::vector<double> scores, const ScoreShape& shape) {
  const Matrix& values = *reference.values;
  if (!values.is_complete()) {
    const Sufficiency sufficiency(values, reference.scaling);
    for (size_t row = 0; row < scores.size(); ++row) {
      if (sufficiency.is_thin(values[row], reference.scaling)) scores[row] = missing_real;
    }
  }
  const auto is_known = [](double score) { return !is_missing(score); };
  if (!any_of(scores, is_known)) return std::nullopt;
  if (reference.patients.empty()) return Calibration(filtered(std::move(scores), is_known), shape);

  std::vector<double> known = filtered(scores, is_known);
  sort_values(known);
  const double fence = std::max(gross_fence(known, shape), known.front());
  std::unordered_map<int64_t, uint32_t> firsts;
  Positions patients(scores.size());
  for (uint32_t row = 0; row < scores.size(); ++row) {
    patients[row] = firsts.emplace(reference.unit(row), row).first->second;
    if (scores[row] > fence) scores[row] = missing_real;
  }
  return Calibration::of_patients(scores, patients, shape.bend);
}

}  // namespace odx
