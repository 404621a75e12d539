// From a classifier's shares to the chance of each class: a multinomial logistic regression on
// cases that were classified without themselves (Platt, 1999; Kull and others, 2019).
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cbr/reliability.hpp"

namespace odx {

// One case that was classified by the others. The arrays are by class.
struct Trial {
  uint32_t of_case = 0;
  uint32_t truth = 0;
  std::vector<double> shares;
  std::vector<double> risks;  // as RiskScores gives them; empty if there are none
};

class Chances {
 public:
  // For rising functions of a class's share, and for its risk score.
  static constexpr size_t slope_count = 4;

  // The shares themselves.
  Chances() = default;
  // The trials may hold more of a rare class than `class_sizes` would give it. With `trusted`, the
  // shares stand as they are unless the trials refute them.
  Chances(const std::vector<Trial>& trials, const std::vector<double>& class_sizes, bool trusted);

  // Each array has `classes` elements. `risks` may be null, or the same array as `chances`. A class
  // that had no case at the time of the trials keeps its share.
  void operator()(const double* shares, const double* risks, size_t classes, double* chances) const;
  // Keeps this part of the chances, and gives the rest to the base rates.
  void dilute(double kept, std::vector<double>& chances) const;
  // How much better than `other` it fits the trials that it came from, less the price of its
  // parameters.
  double gain_over(const Chances& other, const std::vector<Trial>& trials,
                   const std::vector<double>& class_sizes) const;

  // The class's share of the cases; 0 if it had none, or there were no trials.
  double base_rate(size_t outcome) const { return outcome < rates_.size() ? rates_[outcome] : 0; }
  // What a share adds to the log of a class's chance, and what one unit of its risk score does.
  double worth_of_share(double share) const;
  double worth_of_risk() const;
  // The part, from 0 to 1, that the risk scores play in telling these trials apart.
  double part_of_risks(const std::vector<Trial>& trials) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.slopes_, self.intercepts_, self.rates_, self.reliability_);
    archive.require(self.is_sound());
  }

 private:
  bool is_sound() const;
  double score(double share, double risk) const;
  // Minus the log likelihood.
  double loss(const std::vector<Trial>& trials, const std::vector<double>& class_sizes) const;
  Reliability find_reliability(const std::vector<Trial>& trials,
                               const std::vector<double>& class_sizes) const;

  std::vector<double> slopes_;  // none negative; empty if the shares stand
  std::vector<double> intercepts_;
  std::vector<double> rates_;
  Reliability reliability_;
};

}  // namespace odx
