// The few tests that say most about one test when a visit has them too, as haemoglobin does about
// haematocrit: a multivariate t distribution of their standardised residuals.
#pragma once

#include <array>
#include <vector>

#include "base/matrix.hpp"

namespace odx {

// Residuals visit by visit: one for each test that the visit has, in the order of the tests.
struct VisitResiduals {
  size_t test_count = 0;
  Positions tests;
  std::vector<double> residuals;
  Positions starts{0};  // of each visit, and then the end
};

class Panel {
 public:
  // Enough for an index that is worked out from three others, and a second source for each.
  static constexpr size_t most_partners = 6;
  using Values = std::array<double, most_partners + 1>;  // the test's own, and then its partners'

  struct Conditional {
    double mean = 0;
    double variance = 1;  // relative to that with no partner
  };

  // `all_places` are those of the test's residuals in `visits`.
  static Panel fit(const VisitResiduals& visits, Positions all_places);
  const Positions& partners() const { return partners_; }
  // Of the test's own residual, whose place in `values` is not read. Partners may be missing.
  Conditional given(Values values) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.partners_, self.precision_, self.variance_);
    const size_t width = self.partners_.empty() ? 0 : self.partners_.size() + 1;
    archive.require(self.partners_.size() <= most_partners && self.precision_.rows() == width &&
                    self.precision_.columns() == width && self.variance_ > 0);
  }

 private:
  void learn(const std::vector<Values>& rows);

  Positions partners_;
  Matrix precision_;
  double variance_ = 1;  // of the test's own residual
};

}  // namespace odx
