// The rows that one detector or classifier learns from, and the rows that it is asked about.
#pragma once

#include <memory>
#include <vector>

#include "dataset/scaling.hpp"
#include "search/index.hpp"

namespace odx {

// Rows, each after the number of its patient.
using PatientRows = std::vector<std::pair<int64_t, uint32_t>>;

struct ReferenceRows {
  std::shared_ptr<const Matrix> values;  // in the user's units
  std::vector<int32_t> patients;         // by row, shared by rows of one id, else -1; may be empty
  Scaling scaling;

  size_t size() const { return values->rows(); }
  size_t width() const { return values->columns(); }
  int32_t patient(size_t row) const { return patients.empty() ? -1 : patients[row]; }
  // What a training row leaves out.
  Exclusion self(size_t row) const { return {static_cast<int32_t>(row), patient(row)}; }
  // A row with no id counts as a patient of its own.
  int64_t unit(size_t row) const {
    return patient(row) >= 0 ? patient(row) : -1 - static_cast<int64_t>(row);
  }
  // How many patients have this feature in some of `rows`, where each one's rows are together.
  double patients_with(size_t feature, const PatientRows& rows) const;
  // How many cells that have weight a row lacks.
  size_t gaps(const double* row) const;

  ReferenceRows take(const Positions& rows) const;
  Space space(Metric metric) const;
  Index index(Metric metric, const Context& context) const;
};

struct Queries {
  std::shared_ptr<const Matrix> values;  // in the user's units
  std::vector<Exclusion> exclusions;     // one a row; `row` counts within the reference rows

  size_t size() const { return values->rows(); }
  Queries take(const Positions& rows) const;
  Queries slice(size_t first, size_t count) const;
  // The reference rows themselves, none twice.
  static Queries of_training(const ReferenceRows& reference, const Positions& rows);
};

// A row has too few cells to judge if it has less than this: half the median of the training rows'
// `observed` weights.
double least_weight(std::vector<double> observed);

// Applies that rule over all features, over the numeric ones, and over those that are not
// two-valued.
class Sufficiency {
 public:
  struct Weights {
    double all = 0;
    double numeric = 0;
    double measured = 0;
  };

  Sufficiency() = default;
  Sufficiency(const Matrix& training, const Scaling& scaling);
  explicit Sufficiency(const std::vector<Weights>& training);
  static Weights weights_of(const double* row, const Scaling& scaling);
  bool is_thin(const Weights& has) const;
  bool is_thin(const double* row, const Scaling& scaling) const {
    return is_thin(weights_of(row, scaling));
  }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.least_.all, self.least_.numeric, self.least_.measured);
  }

 private:
  friend struct Format1;
  Weights least_;
};

Metric read_metric(Options& options);

}  // namespace odx
