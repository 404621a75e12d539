#include "calibration/evidence.hpp"

#include "base/quantiles.hpp"

namespace odx {
namespace {

// Calibration takes no negative score, and no row has less evidence than this.
constexpr double least_evidence = -50;

}  // namespace

EvidenceCalibration::EvidenceCalibration(std::vector<double> evidence, const Positions& patients) {
  // Under the clean model a Bayes factor of b has a chance of at most 1 / b. So hardly any sample
  // this size has an error-free row past this bound.
  const double gross = std::log(static_cast<double>(evidence.size())) + 3;
  for (double& one : evidence)
    one = one > gross ? missing_real : std::max(one - least_evidence, 0.0);
  calibration_ = Calibration::of_patients(evidence, patients, 0);
  highest_ = filtered(std::move(evidence), [](double one) { return !is_missing(one); });
  rows_ = static_cast<double>(highest_.size());
  sort_values(highest_);
  highest_.erase(highest_.begin(),
                 highest_.end() - static_cast<ptrdiff_t>(std::min(highest_.size(), most_unranked)));
}

double EvidenceCalibration::surprise(double evidence) const {
  const double score = evidence - least_evidence;
  // Bayes factors are bunched among ordinary rows and spread far among the rest, so a tail that is
  // fitted to the bunch falls too fast. By the bound above it falls about as fast as they grow.
  const double surprise = std::min(calibration_.surprise(score), std::max(evidence, 0.0) + 5.5);
  // Nor is a score rarer than the sample shows it to be. The highest is spared, or no small sample
  // could have an outlier.
  const size_t next = count_below(highest_, score * (1 - 1e-9));
  if (next == 0 || next + 1 >= highest_.size()) return surprise;
  const double part = std::max(0.0, highest_[next] - score) / (highest_[next] - highest_[next - 1]);
  const double as_high = static_cast<double>(highest_.size() - next) + part;
  return std::min(surprise, std::log((rows_ + 1) / as_high));
}

}  // namespace odx
