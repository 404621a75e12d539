// From the leading class's share to the chance that it is right.
#pragma once

#include <vector>

namespace odx {

// One case that was classified by the others.
struct Trial {
  double share;
  double right;  // 1 or 0; a half if the true class was one of two that tied
};

class Confidence {
 public:
  // The share itself.
  Confidence() = default;
  // A rising curve through the trials' rates of success. With `trusted`, the share stands as it is
  // unless the trials refute it.
  Confidence(std::vector<Trial> trials, bool trusted);

  double operator()(double share) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.shares_, self.chances_);
    archive.require(self.is_sound());
  }

 private:
  friend struct Format1;
  bool is_sound() const;

  std::vector<double> shares_;  // rising
  std::vector<double> chances_;
};

}  // namespace odx
