// A few dozen precedents cannot tell a risk of 1% from one of 3%. So each rare class also has a
// risk score, to which all the cases contribute: an additive logistic regression of that class
// against the rest, with a curve for each column.
#pragma once

#include <optional>
#include <vector>

#include "cbr/chances.hpp"
#include "cbr/metric/grid.hpp"

namespace odx {

// What one feature adds to each score. A gap, or a category that is new, adds nothing.
struct RiskCurve {
  uint32_t feature = 0;
  std::vector<double> knots;  // rising; none for a categorical feature
  Matrix heights;             // one row a knot or a category, and one column a score

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.knots, self.heights);
  }
};

struct HeldOutRisks;

class RiskScores {
 public:
  static RiskScores mean_of(const std::vector<RiskScores>& parts);

  bool empty() const { return outcomes_.empty(); }
  // Adds to `risks`, by class, the log of the factor by which the row's cells raise its odds.
  void add(const double* row, double* risks) const;
  // By feature: what its cell adds to the score of class `best`, less what it adds to `rival`'s.
  std::vector<double> contrast(const double* row, size_t width, size_t best, size_t rival) const;
  // By feature: the mean square of what it adds, over `cases`.
  std::vector<double> importance(const Precedents& precedents, const Positions& cases) const;
  bool suits(const Precedents& precedents) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.outcomes_, self.intercepts_, self.curves_);
  }

 private:
  friend struct HeldOutRisks;
  void add(const RiskCurve& curve, double value, double* risks) const;

  Positions outcomes_;  // by score
  std::vector<double> intercepts_;
  std::vector<RiskCurve> curves_;
};

// One fit without each fold of the patients; none if no class is rare.
struct HeldOutRisks {
  std::vector<RiskScores> by_fold;
  Positions fold_of;  // by case

  static HeldOutRisks fit(const Precedents& precedents, const Grid& grid, const Context& context);
  // Gives each trial the scores of the fit that did not know its patient, without `blanked`.
  void score(const Precedents& precedents, std::vector<Trial>& trials,
             std::optional<size_t> blanked = std::nullopt) const;
};

}  // namespace odx
