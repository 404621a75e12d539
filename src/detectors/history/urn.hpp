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

// In a trait, at most about one patient in a hundred ever has a second state.
inline bool is_trait(double concentration) { return concentration < 0.01; }

// `own` and `others` count the patient's other results, and `rival` those of their commonest other
// state. Errors repeat too, so the lesser state of a trait does not vouch for itself.
inline double urn_chance(StateCount own, double others, double rival, double concentration) {
  const double ignored = is_trait(concentration) && own.count < rival ? own.count : 0;
  return (own.count - ignored + concentration * own.share) / (others - ignored + concentration);
}

// From the states that each patient has had. Some of them may be errors.
double fit_concentration(const std::vector<std::vector<StateCount>>& patients);

}  // namespace odx
