// A finding from a row's nearest rows: what knn, lof, db and auto share.
#pragma once

#include <vector>

#include "detectors/detector.hpp"
#include "detectors/kept_deviations.hpp"
#include "detectors/tie_weights.hpp"

namespace odx {

// One worker's scratch space. `index` holds the rows of `reference`.
class alignas(64) NeighbourParts {
 public:
  NeighbourParts(const ReferenceRows& reference, const Index& index);

  // The score is the aggregate of the k nearest distances.
  const Finding& find(const Neighbourhood& found, size_t k, Aggregate aggregate);
  // The same with no deviations, which spares the neighbours that have no weight.
  const Finding& find_contributions(const Neighbourhood& found, size_t k, Aggregate aggregate);
  // Adds to the finding what those k rows hold: their mean, or their commonest category.
  const Finding& expect(const Neighbourhood& found, const Exclusion& exclusion);
  // Gives the finding another score, split in the same proportions.
  const Finding& rescore(double score);

 private:
  const Finding& sum_up(const Neighbourhood& found, const double* shares, const double* weights);
  // `patients` counts those behind the neighbours, whether or not they have the feature.
  void expect_feature(const Neighbourhood& found, size_t feature, double patients);

  const ReferenceRows& reference_;
  const Index& index_;
  Finding finding_;
  const double* query_ = nullptr;
  std::vector<double> shares_;
  std::vector<double> weights_;
  std::vector<double> figures_;
  std::vector<std::pair<double, double>> votes_;
  std::vector<double> tallies_;
  Positions members_;
  PatientRows patients_;
};

std::vector<NeighbourParts> parts_for_workers(const ReferenceRows& reference, const Index& index,
                                              size_t queries, const Context& context);

// A distance that no one category or flag can add.
double least_gap(const Space& space);

// The part of a detector that searches all the training rows.
class NeighbourDetector : public Detector {
 public:
  NeighbourDetector(const ReferenceRows& reference, Metric metric, const Context& context)
      : reference_(reference), index_(reference.index(metric, context)) {}
  Metric metric() const override { return index_.space().metric; }
  const Index* index() const override { return &index_; }
  Calibration calibrate(std::vector<double>&& scores) const override {
    const ScoreShape shape = distance_shape(scores, least_gap(index_.space()));
    return {std::move(scores), shape};
  }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override;
  // Of each training row, which leaves out itself and its patient's rows. The score is the
  // aggregate of reach().k distances, and the deviations are left for take_deviations.
  void assess_training(Aggregate aggregate, const Context& context, const Receive& receive);
  Matrix take_deviations(const Context& context) const override;

 protected:
  virtual Reach reach() const = 0;
  virtual const Finding& find(const Neighbourhood& found, NeighbourParts& parts) const = 0;

  const ReferenceRows& reference_;
  Index index_;

 private:
  mutable std::vector<KeptDeviations> kept_;  // by worker
};

// Reads a stored metric.
Metric load_metric(Reader& reader);

// The detectors again, from stored figures, which these check.
std::unique_ptr<Detector> restore_knn(const ReferenceRows& reference, Metric metric, size_t k,
                                      Aggregate aggregate);
std::unique_ptr<Detector> restore_db(const ReferenceRows& reference, Metric metric, size_t k,
                                     double radius);
std::unique_ptr<Detector> restore_lof(const ReferenceRows& reference, Metric metric, size_t k,
                                      Array<double> reach, Array<double> sparseness,
                                      bool counts_rows);

}  // namespace odx
