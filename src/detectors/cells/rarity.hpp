// Puts the columns' evidence on one footing, so that a heavy-tailed column raises no more alarms
// than the others.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace odx {

// Of one side of one column.
struct Rarity {
  double offset = HUGE_VAL;  // the evidence that is rare
  // A cell past `pivot` helped to set the offset, which without it is lower by up to `relief`.
  double pivot = 0;
  double relief = 0;

  double excess(double evidence, bool was_learned_from) const {
    const double own_part =
        was_learned_from ? std::min(std::max(evidence - pivot, 0.0), relief) : 0;
    return evidence - offset + own_part;
  }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.offset, self.pivot, self.relief);
  }
};

// `cells` holds each ordinary cell's evidence, and whether it is above its prediction. The result
// is for below, then above.
std::array<Rarity, 2> learn_rarity(const std::vector<std::pair<double, bool>>& cells,
                                   bool categorical);

}  // namespace odx
