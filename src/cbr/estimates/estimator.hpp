// Estimates a measurement from the precedents' outcomes, each adapted to the new case.
#pragma once

#include <memory>

#include "cbr/case_base.hpp"
#include "cbr/estimates/effects.hpp"
#include "cbr/estimates/measurement.hpp"

namespace odx {

// The share of outcomes that an interval is meant to hold.
constexpr double interval_level = 0.9;

struct Estimate {
  double value = missing_real;
  double low = missing_real;
  double high = missing_real;
};

class Estimator {
 public:
  // Fits the case base of the grades too. `frozen` is as in CaseBase::fit. `finds_codes` is whether
  // to look for codes for missing among the outcomes.
  static std::shared_ptr<const Estimator> fit(const Cases& cases, const Measurement& measurement,
                                              const CaseOptions& options,
                                              const DetectorOptions& detection,
                                              const CaseBase* frozen, bool finds_codes,
                                              Context& context);
  static std::shared_ptr<const Estimator> load(Reader& reader, const Cases& cases);
  void save(Writer& writer) const;

  const Measurement& measurement() const { return measurement_; }
  // Its classes are the grades, which no result may show as outcomes.
  const std::shared_ptr<const CaseBase>& case_base() const { return base_; }
  size_t k() const { return k_; }

  // The exclusions count among all the model's rows. `parts`, if given, gets for each query and
  // feature how far that column moves the estimate from the average case's.
  std::vector<Estimate> estimate(const Queries& queries, const Context& context,
                                 Matrix* parts = nullptr) const;

 private:
  // What the k precedents of one row say. Missing if it has none.
  struct Adapted {
    double expected = missing_real;  // from the columns' effects alone
    double surplus = 0;              // of the precedents' outcomes over what is expected of them
    double scatter = 0;              // the mean size of those residuals
    double unknown = 0;              // the variance among them of the effects of the row's gaps
    double at_least = 0;             // the share of them that have the least outcome
    double at_most = 0;
  };

  void fit_grades(const Cases& cases, const CaseOptions& options, const DetectorOptions& detection,
                  const CaseBase* frozen, const Context& context);
  void find_range();
  void learn_effects(const Grid& grid, const Context& context);
  void calibrate(const Positions& sample, std::optional<size_t> given_k, const Context& context);
  std::vector<Adapted> adapt(const Queries& queries, size_t k, const Context& context,
                             Matrix* parts) const;
  double value_of(const Adapted& adapted) const;
  double width_of(const Adapted& adapted) const;

  Measurement measurement_;
  std::shared_ptr<const CaseBase> base_;
  std::vector<double> outcomes_;  // by case, with gross ones drawn in
  double least_ = 0;              // of those
  double most_ = 0;
  bool has_floor_ = false;  // many outcomes are the least
  bool has_ceiling_ = false;
  std::vector<EffectShape> shapes_;
  // One without each fold of the patients, so that no stored patient is estimated by effects that
  // were learned from them; and a last one of all.
  std::vector<Effects> effects_;
  std::vector<uint8_t> folds_;  // by case
  size_t k_ = 1;
  double trust_ = 1;  // the share of the precedents' surplus that carries over to a new case
  double usual_scatter_ = 0;
  double scatter_slope_ = 0;  // how that grows with the estimate
  double below_ = 0;          // the ends of an interval, in widths from the estimate
  double above_ = 0;
};

}  // namespace odx
