// How a patient's categories repeat: a Pólya urn. To the patient's other results, the shares among
// all patients add as much as `concentration` results. That is next to 0 for a trait such as sex,
// and large where each visit draws afresh.
#pragma once

#include <vector>

namespace odx {

// Of one state in one patient's results.
struct StateCount {
  double count;
  double share;  // among all patients
};

struct Urn {
  double concentration = 2;
  bool is_trait = false;  // two results of one patient differ less than once in a hundred times

  // `own` and `others` count the patient's other results, and `rival` those of their commonest
  // other state. Errors repeat too, so the lesser state of a trait does not vouch for itself.
  double chance(StateCount own, double others, double rival) const {
    const double ignored = is_trait && own.count < rival ? own.count : 0;
    return (own.count - ignored + concentration * own.share) / (others - ignored + concentration);
  }

  // From the states that each patient has had. Some of them may be errors.
  static Urn fit(const std::vector<std::vector<StateCount>>& patients);

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.concentration, self.is_trait);
    archive.require(self.concentration > 0);
  }
};

}  // namespace odx
