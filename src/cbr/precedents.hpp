// The stored cases that may serve as precedents: those with an outcome and some data.
#pragma once

#include <vector>

#include "detectors/calibrated_detector.hpp"

namespace odx {

// The stored cases, as the model holds them.
struct Cases {
  const Schema& schema;
  const Rows& rows;
  const std::vector<int32_t>& patients;  // as in ReferenceRows
};

// Everywhere in this folder a "case" is a position among the precedents, and a "row" one among all
// the model's rows.
class Precedents {
 public:
  // Fewer cases than this say little of their class.
  static constexpr size_t fewest_of_a_class = 5;

  Precedents() = default;
  // `rows` ascend, and each has an outcome.
  Precedents(const Cases& cases, Positions rows, Scaling scaling);

  size_t size() const { return rows_.size(); }
  size_t width() const { return reference_.width(); }
  size_t class_count() const { return class_sizes_.size(); }
  const ReferenceRows& reference() const { return reference_; }
  const Matrix& values() const { return *reference_.values; }
  const FeatureScale& scale(size_t feature) const { return reference_.scaling.features[feature]; }
  // 0 for a numeric feature.
  size_t category_count(size_t feature) const { return category_counts_[feature]; }
  // The used features by name: an order in which sums do not depend on that of the columns.
  const Positions& named_order() const { return named_order_; }

  const Positions& rows() const { return rows_; }
  const Positions& classes() const { return classes_; }  // by case
  const std::vector<size_t>& class_sizes() const { return class_sizes_; }
  std::vector<double> real_class_sizes() const {
    return {class_sizes_.begin(), class_sizes_.end()};
  }
  // By class: the cases that have a value of this feature.
  std::vector<double> having(size_t feature) const;
  std::vector<Positions> cases_by_class() const;
  // Those with under a quarter of the largest one's cases, but enough to learn from.
  Positions rare_classes() const;

  // `queries` with their exclusions counted in cases.
  Queries among_cases(const Queries& queries) const;
  // The cases that `exclusion` covers.
  void excluded(const Exclusion& exclusion, Positions& cases) const;
  // How many cases have this patient.
  size_t visits(int32_t patient) const;

 private:
  Positions rows_;
  std::vector<int32_t> case_of_;  // by row; -1 if it is no precedent
  ReferenceRows reference_;
  Positions classes_;
  std::vector<size_t> class_sizes_;
  std::vector<size_t> category_counts_;
  Positions named_order_;
  PositionLists by_patient_;
};

// With every cell of this feature blanked.
Queries without(size_t feature, Queries queries);

// The rows that have an outcome and some data. A note counts the others.
Positions labelled_rows(const Cases& cases, Context& context);

// The rows of `precedents` less the outliers within each class. No class loses half its cases.
Positions without_outliers(const Cases& cases, const Precedents& precedents,
                           const DetectorOptions& detection, Context& context);

}  // namespace odx
