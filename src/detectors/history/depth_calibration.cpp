#include "detectors/history/depth_calibration.hpp"

#include <array>

#include "detectors/cells/error_model.hpp"

namespace odx {
namespace {

size_t depth_class(uint32_t depth) { return depth == 0 ? 0 : depth < 3 ? 1 : depth < 10 ? 2 : 3; }

size_t classes_apart(size_t a, size_t b) { return std::max(a, b) - std::min(a, b); }

}  // namespace

Positions patients_of(const std::vector<HeldOutScore>& scores) {
  Positions patients(scores.size(), 0);
  for (size_t i = 1; i < scores.size(); ++i) {
    patients[i] = patients[i - 1] + (scores[i].patient == scores[i - 1].patient ? 0 : 1);
  }
  return patients;
}

DepthCalibration::DepthCalibration(const std::vector<HeldOutScore>& scores) {
  // A value that is more likely wrong than right does not stand for the clean ones.
  const auto clean = filtered(scores, [](auto& score) { return score.ratio < 1 / error_rate; });
  constexpr size_t fewest_scores = 50;
  if (clean.size() < fewest_scores) return;
  std::array<size_t, class_count> counts{};
  for (const HeldOutScore& score : clean) ++counts[depth_class(score.depth)];

  for (size_t own = 0; own < class_count; ++own) {
    // A class with too few scores to model its tail borrows from the nearest. A result with no
    // history is so unlike the rest that it does so only as a last resort.
    const size_t enough_scores = own == 0 ? 2 * fewest_scores : 1000;
    size_t reach = 0;
    for (size_t count = counts[own]; count < enough_scores && reach < class_count;) {
      ++reach;
      for (size_t other = 0; other < class_count; ++other) {
        count += classes_apart(own, other) == reach ? counts[other] : 0;
      }
    }
    const auto pooled = filtered(clean, [&](const HeldOutScore& score) {
      return classes_apart(own, depth_class(score.depth)) <= reach;
    });
    classes_.emplace_back(mapped(pooled, [](auto& score) { return std::log(score.ratio); }),
                          patients_of(pooled));
  }
}

double DepthCalibration::surprise(double ratio, uint32_t depth) const {
  if (is_missing(ratio)) return missing_real;
  // Under the clean model, a Bayes factor of b has a chance of at most 1 / b.
  if (classes_.empty()) return std::max(0.0, std::log(ratio));
  return classes_[depth_class(depth)].surprise(std::log(ratio));
}

}  // namespace odx
