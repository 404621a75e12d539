// The density of each feature within each class, as naive Bayes needs them.
#pragma once

#include <algorithm>
#include <vector>

#include "cbr/fences.hpp"

namespace odx {

// Estimated from sums, so that leaving a few cases out is a subtraction.
class Densities {
 public:
  // With `normal`, a numeric feature is normal, with the mean and SD of its values. Otherwise it
  // follows Student's t, with a mean and SD of values that are clipped, and none of them gross.
  Densities(const Precedents& precedents, const Fences& fences, bool normal,
            const Context& context);

  // Takes the cases' values out of the estimates, or puts back the bits that `whole` has.
  void leave_out(const Positions& cases);
  void restore(const Positions& cases, const Densities& whole);

  double class_size(size_t outcome) const { return class_sizes_[outcome]; }
  // Whether a cell counts: it is not missing or watched, nor a category that no case has.
  bool counts(size_t feature, double value) const;
  double log_density(size_t outcome, size_t feature, double value) const;
  // The sum of the log densities of the cells that count.
  double log_likelihood(size_t outcome, const double* row) const;

 private:
  struct Sums {
    double count = 0;
    double sum = 0;
    double squares = 0;
  };
  // Of one feature within one class. A number is in units of the feature's spread from its median.
  struct Estimate {
    double low = -HUGE_VAL;
    double high = HUGE_VAL;
    Sums sums;
    double mean = 0;
    double sharpness = 1;  // of the squared distance from the mean
    double log_peak = 0;
  };
  struct Overall {
    double median = 0;
    double inverse_spread = 1;
    double least_variance = 0;
    double mean = 0;  // of all the classes together
    double variance = 1;
    size_t first_count = 0;  // into `counts_`, for a categorical feature
    double categories = 0;   // that some case has
  };

  double standard(size_t feature, double value) const {
    const Overall& overall = overall_[feature];
    return std::clamp((value - overall.median) * overall.inverse_spread, -1e18, 1e18);
  }
  Estimate& estimate(size_t outcome, size_t feature) {
    return estimates_[outcome * width_ + feature];
  }
  size_t count_place(size_t outcome, size_t feature, double code) const;
  void estimate_numeric(size_t feature, const std::vector<Positions>& members);
  void estimate_categorical(size_t feature);
  void add_cell(size_t outcome, size_t feature, double value, double times);
  void update(size_t outcome, size_t feature);

  const Precedents* precedents_;
  const Fences* fences_;
  bool normal_;
  size_t width_;
  std::vector<double> class_sizes_;
  std::vector<uint8_t> is_rare_;  // by class
  std::vector<Overall> overall_;
  std::vector<Estimate> estimates_;
  std::vector<float> counts_;  // by feature, category, and class with one more for all of them
};

}  // namespace odx
