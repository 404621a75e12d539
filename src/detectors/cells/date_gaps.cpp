#include "detectors/cells/date_gaps.hpp"

#include "base/quantiles.hpp"
#include "detectors/cells/column.hpp"

namespace odx {

DateGaps DateGaps::fit(const Matrix& rows, const Scaling& scaling) {
  const auto& features = scaling.features;
  DateGaps fitted{std::vector<int32_t>(features.size(), -1)};
  const Positions dates = positions_where(features.size(), [&](uint32_t j) {
    return features[j].is_date && (features[j].weight > 0 || features[j].is_watched);
  });
  std::vector<double> gaps;
  for (const uint32_t later : dates) {
    double closest = HUGE_VAL;
    for (const uint32_t earlier : dates) {
      gaps.clear();
      for (size_t i = 0; i < rows.rows(); ++i) {
        const double gap = between(rows[i][earlier], rows[i][later]);
        if (!is_missing(gap)) gaps.push_back(gap);
      }
      if (static_cast<double>(gaps.size()) < 2 * fewest_patients) continue;
      const std::vector<double> ends = quantiles(gaps, {most_wrong, 1 - most_wrong});
      if (ends[0] < 0 || ends[1] <= 0 || ends[1] >= closest) continue;
      closest = ends[1];
      fitted.since[later] = static_cast<int32_t>(earlier);
    }
  }
  return fitted;
}

}  // namespace odx
