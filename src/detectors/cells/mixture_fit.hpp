// Fits a mixture by EM, for a fixed number of rounds and with nothing random.
#pragma once

#include <vector>

#include "base/context.hpp"
#include "dataset/sample.hpp"
#include "detectors/cells/conditional.hpp"

namespace odx {

class MixtureFit {
 public:
  // Starts from independent standard columns. `rows` holds a leading part of `sample`, and the
  // caller may change it between rounds. Missing cells are integrated out. `steadiness` is each
  // column's intraclass correlation, and `rounding` the variance that its grid adds.
  MixtureFit(const Matrix& rows, const PatientSample& sample, std::vector<double> steadiness,
             std::vector<double> rounding);

  // One round on the first `count` rows. `residuals`, if given, gets each cell's offset from the
  // overall mean, with the missing ones predicted, and `pulls` each row's weight.
  void improve(size_t count, const Context& context, Matrix* residuals = nullptr,
               std::vector<double>* pulls = nullptr);
  // Starts the components, by halving the first `count` rows along their principal axes.
  void split(size_t components, size_t count, const Context& context);

  const Mixture& mixture() const { return mixture_; }
  // From the last round's sums without each fold, and then with all of them.
  std::vector<Mixture> held_out() const;

 private:
  // Sufficient statistics, about the means of the round that gathered them.
  struct Sums {
    Lanes count{};
    Lanes mass{};
    std::vector<Lanes> first;
    std::vector<Lanes> second;  // a triangle
    // Of the sparse rows, until `settle`.
    Lanes sparse_count{};
    std::vector<Lanes> inverses;

    explicit Sums(size_t width) : first(width), second(triangle_size(width)) {}
    void add(const Sums& other);
    // Of imputed rows, as view_rows gives them, each with its share in each lane.
    ODX_LANEWISE void add(const Conditional* views, const Lanes* shares, size_t size);
    ODX_LANEWISE void settle(const Mixture& mixture);
  };
  void gather(size_t count, const Context& context, const std::vector<uint8_t>* assigned,
              Matrix* residuals, std::vector<double>* pulls);
  Mixture estimate(size_t left_out_fold) const;

  const Matrix& rows_;
  const PatientSample& sample_;
  std::vector<double> steadiness_;
  std::vector<double> rounding_;
  size_t components_ = 0;
  size_t count_ = 0;  // of the rows in the last round
  Mixture mixture_;
  std::vector<Lanes> origin_;
  std::vector<Sums> sums_;  // by fold
};

}  // namespace odx
