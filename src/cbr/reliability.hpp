// A last correction to the chance of the leading class, by how often such leaders were right:
// isotonic regression (Zadrozny and Elkan, 2002). It follows shapes that no few slopes can.
#pragma once

#include <cstddef>
#include <vector>

namespace odx {

class Reliability {
 public:
  // The leading class of one trial.
  struct Leader {
    double chance;
    double right;   // 1 or 0, or a share of 1 if the truth is one of several tied leaders
    double weight;  // the cases that the trial stands for
  };

  // Corrects nothing.
  Reliability() = default;
  // Corrects nothing either, unless the trials differ from what was said by more than noise would.
  explicit Reliability(std::vector<Leader> leaders);

  // The other classes keep their proportions, and the leader its place.
  void correct(double* chances, size_t classes) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.said_, self.shifts_);
    archive.require(self.is_sound());
  }

 private:
  bool is_sound() const;
  double shift_at(double log_odds) const;

  // In log odds: what was said, rising, and what must be added to it.
  std::vector<double> said_;
  std::vector<double> shifts_;
};

}  // namespace odx
