#include "calibration/view_calibration.hpp"

#include <algorithm>

#include "base/quantiles.hpp"

namespace odx {

ViewCalibration::ViewCalibration(std::vector<GappedScore> scores, const ScoreShape& shape) {
  const auto drop = [&scores](const auto& unwanted) {
    scores.erase(std::remove_if(scores.begin(), scores.end(), unwanted), scores.end());
  };
  drop([](const GappedScore& row) { return std::isnan(row.score); });
  if (scores.empty()) scores.push_back({0, 0});
  std::vector<double> stratum;
  stratum.reserve(scores.size());
  for (const GappedScore& row : scores) stratum.push_back(row.score);
  sort_values(stratum);
  drop([fence = gross_fence(stratum, shape)](const GappedScore& row) { return row.score > fence; });

  std::sort(scores.begin(), scores.end(),
            [](const GappedScore& a, const GappedScore& b) { return a.gaps < b.gaps; });
  stratum.clear();
  for (size_t i = 0; i < scores.size(); ++i) {
    // Complete rows differ most from the rest, so fewer of them make a stratum.
    const size_t fewest = i > 0 && scores[i - 1].gaps == 0 ? 40 : 200;
    if (stratum.size() >= fewest && scores.size() - i >= fewest &&
        scores[i].gaps != scores[i - 1].gaps) {
      strata_.emplace_back(stratum, ScoreShape{shape.bend});
      first_gaps_.push_back(scores[i].gaps);
      stratum.clear();
    }
    stratum.push_back(scores[i].score);
  }
  strata_.emplace_back(stratum, ScoreShape{shape.bend});
}

double ViewCalibration::surprise(const GappedScore& row) const {
  const auto next = std::upper_bound(first_gaps_.begin(), first_gaps_.end(), row.gaps);
  return strata_[next - first_gaps_.begin()].surprise(row.score);
}

}  // namespace odx
