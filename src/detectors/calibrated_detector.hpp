// A fitted detector with its calibration: turns rows into verdicts.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "base/lazy.hpp"
#include "calibration/calibration.hpp"
#include "dataset/kinds.hpp"
#include "detectors/detector.hpp"

namespace odx {

// The options of a fit that concern detection.
struct DetectorOptions {
  const Method* method = nullptr;
  Fitter fitter;
  ScaleKind scale = ScaleKind::robust;
  double alpha = missing_real;
  std::optional<double> contamination;

  bool has_cell_model() const;
  // A case base measures distances, and so takes a scale, under every method.
  static DetectorOptions read(Options& options, bool case_base, bool classifier_takes_k);
};

// The least score that is flagged when a share of `scores` is to be.
double contamination_threshold(std::vector<double> scores, double share);

struct Verdict {
  double score = missing_real;  // missing, like the rest, for a row with too little data
  double p_value = missing_real;
  bool outlier = false;
  bool is_misfiled = false;              // the visit is likelier another patient's
  int32_t feature = missing_code;        // of the largest contribution; in a long table, the test
  double p_same_patient = missing_real;  // with history

  bool is_judged() const { return !is_missing(score); }
};

// The two probabilities at which bands begin, and each feature's deviation at them.
using Levels = std::array<double, 2>;
constexpr Levels default_levels{0.90, 0.99};
using Cutoffs = Matrix;  // one row a feature

// Where the middle 95% of a feature's `count` values lie.
struct UsualRange {
  double low;
  double high;
  size_t count;
};

struct Tally {
  size_t judged = 0;
  size_t flagged = 0;
};

class CalibratedDetector {
 public:
  // There are at least two reference rows. Fails with Fault::option if they are too few for a k.
  static std::unique_ptr<const CalibratedDetector> fit(ReferenceRows reference,
                                                       const DetectorOptions& options,
                                                       const Context& context);
  // `reference` comes without its scaling.
  static std::unique_ptr<const CalibratedDetector> load(Reader& reader, ReferenceRows reference,
                                                        const std::vector<Feature>& features);
  void save(Writer& writer, const Context& context) const;

  const ReferenceRows& reference() const { return reference_; }
  const Detector& detector() const { return *detector_; }
  std::string method() const { return method_->name; }
  // The false-alarm rate, if that is what decides the flags.
  std::optional<double> alpha() const { return alpha_; }
  // The least score that is flagged.
  double threshold() const { return threshold_; }
  // The method's own model of the cells, or else one that is fitted when first asked for.
  const CellView& cells(const Context& context) const;
  const Index& index(const Context& context) const;

  // Of the training rows.
  Tally tally() const { return tally_; }
  Verdict training_verdict(size_t row) const;
  Verdict judge(const double* values, const Finding& finding) const;
  // Worked out when first asked for. Those at the default levels are stored with the model.
  Cutoffs cutoffs(const Levels& levels, const Context& context) const;
  UsualRange usual_range(size_t feature) const;
  // Whether a row has too few values to be called ordinary.
  bool is_thin(const double* values) const {
    return sufficiency_.is_thin(values, reference_.scaling) &&
           !kinds_.is_complete(values, reference_.scaling);
  }

 private:
  friend struct Format1;
  template <class Self, class StoredCutoffs, class Archive>
  static void fields(Self& self, StoredCutoffs& cutoffs, Archive& archive);
  // Checks the figures that have been read, and keeps the cutoffs.
  void restore(const std::vector<Feature>& features, Cutoffs cutoffs);
  void score_training_rows(const DetectorOptions& options, const std::vector<bool>& thin_rows,
                           Array<double>& least_scores, const Context& context);
  Matrix assess_deviations(const Context& context) const;
  const Cutoffs& default_cutoffs(const Context& context) const;
  void learn(const DetectorOptions& options, const Context& context);
  std::vector<bool> find_thin_rows() const;
  int32_t leading_feature(const Finding& finding) const;
  bool flags(double score) const { return score >= threshold_; }
  Verdict verdict(double score, int32_t feature) const;

  ReferenceRows reference_;
  const Method* method_ = nullptr;
  std::unique_ptr<const Detector> detector_;
  Sufficiency sufficiency_;
  Kinds kinds_;  // none under a method whose scores of thin and full rows are not comparable
  Calibration calibration_;
  std::optional<double> alpha_;
  double threshold_ = 0;
  Tally tally_;
  Array<double> scores_;
  Array<int32_t> leading_;

  Lazy<Cutoffs> cutoffs_;
  // Of the training rows, from the fit until cutoffs_ is made, and read only under its lock.
  mutable Matrix deviations_;
  Lazy<Index> index_;
  Lazy<std::shared_ptr<const CellView>> cells_;
  Lazy<std::vector<UsualRange>> ranges_;
  mutable std::mutex other_cutoffs_mutex_;
  mutable std::vector<std::pair<Levels, Cutoffs>> other_cutoffs_;
};

}  // namespace odx
