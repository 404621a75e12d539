#include "detectors/core_view.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantiles.hpp"

namespace odx {
namespace {

Space centred_space(const ReferenceRows& reference, Metric metric) {
  Space space = reference.space(metric);
  for (Axis& axis : space.axes) axis.fill = 0;
  return space;
}

// Scales the rows, and draws each column's tails in, so that one heavy-tailed column does not
// decide every distance.
Matrix softened(const Matrix& values, const Scaling& scaling, const Space& space) {
  constexpr double knee = 2.5;  // in spreads
  Matrix soft(values.rows(), values.columns());
  for (size_t row = 0; row < values.rows(); ++row) {
    for (size_t j = 0; j < values.columns(); ++j) {
      const FeatureScale& scale = scaling.features[j];
      soft[row][j] = values[row][j];
      if (scale.categorical) continue;
      const double z = std::min(
          std::max((values[row][j] - scale.median) / (knee * scale.spread), -1e100), 1e100);
      // asinh, which the library takes several times as long over.
      const double drawn_in = std::copysign(std::log(std::abs(z) + std::sqrt(z * z + 1)), z);
      soft[row][j] = std::min(space.axes[j].gap, 1e140) * knee * drawn_in;
    }
  }
  return soft;
}

// A row's distance to a fifth of the sample tells whether it belongs to a large group.
Positions core_rows(const ReferenceRows& reference, Positions sample, Metric metric, size_t k,
                    const Context& context) {
  sample.resize(std::min(sample.size(), CoreView::sample_size(k)));
  constexpr size_t fewest_to_trim = 10;
  constexpr size_t most_landmarks = 250;
  constexpr double kept_share = 0.8;
  if (sample.size() < fewest_to_trim) return sample;
  const Space space = centred_space(reference, metric);
  const Matrix points = softened(reference.values->take(sample), reference.scaling, space);
  const size_t landmarks = std::min(sample.size(), most_landmarks);
  const Index index(space, points.take(all_positions(landmarks)), {});
  // Each row counts itself if it is a landmark, so that equal rows get equal distances.
  const size_t reach = 1 + std::max<size_t>(2, landmarks / 5);
  std::vector<double> distances(sample.size());
  index.search(points, {}, {Reach::Kind::rows, reach}, context,
               [&](size_t i, const Neighbourhood& found, size_t) {
                 distances[i] = found[found.size - 1].distance;
               });
  std::vector<double> scratch = distances;
  const double limit = quantile(scratch, kept_share);
  Positions core;
  for (size_t i = 0; i < sample.size(); ++i) {
    if (are_tied(limit, distances[i])) core.push_back(sample[i]);
  }
  // Leaving a patient out must leave somebody in.
  const bool is_one_patient = std::all_of(core.begin(), core.end(), [&](uint32_t row) {
    return reference.unit(row) == reference.unit(core.front());
  });
  return core.size() > k && !is_one_patient ? core : sample;
}

}  // namespace

CoreView::CoreView(const ReferenceRows& reference, const Positions& sample, Metric metric, size_t k,
                   const Context& context)
    : k_(k), rows_(*reference.values, core_rows(reference, sample, metric, k, context)) {
  core_ = reference.take(rows_.rows());
  // Which of several equal rows was sampled is chance, so a row that several patients have belongs
  // to none of them.
  std::vector<bool> is_shared(core_.size(), false);
  for (size_t row = 0; row < reference.patients.size(); ++row) {
    const int32_t twin = rows_.find((*reference.values)[row]);
    if (twin >= 0 && core_.patients[twin] != reference.patients[row]) is_shared[twin] = true;
  }
  for (size_t i = 0; i < core_.patients.size(); ++i) {
    if (is_shared[rows_.find((*core_.values)[i])]) core_.patients[i] = -1;
  }
  build(reference, metric);
}

void CoreView::build(const ReferenceRows& reference, Metric metric) {
  const Space space = centred_space(reference, metric);
  index_.emplace(space, softened(*core_.values, core_.scaling, space), core_.patients);
  sorted_patients_ = core_.patients;
  std::sort(sorted_patients_.begin(), sorted_patients_.end());
}

void CoreView::save(Writer& writer) const {
  rows_.save(writer);
  writer(space().metric, k_, core_.patients);
}

CoreView::CoreView(Reader& reader, const ReferenceRows& reference)
    : rows_(reader, *reference.values), core_(reference.take(rows_.rows())) {
  const Metric metric = load_metric(reader);
  std::vector<int32_t> patients;
  reader(k_, patients);
  reader.require(
      k_ > 0 && k_ < reference.size() && core_.size() > 0 &&
      std::equal(patients.begin(), patients.end(), core_.patients.begin(), core_.patients.end(),
                 [](int32_t stored, int32_t own) { return stored == own || stored == -1; }));
  core_.patients = std::move(patients);
  build(reference, metric);
}

bool CoreView::treats_alike(int32_t patient, int32_t other) const {
  const auto has_rows = [this](int32_t one) {
    return one >= 0 && std::binary_search(sorted_patients_.begin(), sorted_patients_.end(), one);
  };
  return patient == other || !(has_rows(patient) || has_rows(other));
}

void CoreView::assess(const Queries& queries, Detail detail, const Use& use) const {
  std::vector<Exclusion> exclusions(queries.size());
  for (size_t row = 0; row < queries.size(); ++row) {
    exclusions[row] = {rows_.find((*queries.values)[row]), queries.exclusions[row].patient};
  }
  NeighbourParts parts(core_, *index_);
  index_->search(softened(*queries.values, core_.scaling, space()), exclusions,
                 {Reach::Kind::rows, k_}, single_threaded(),
                 [&](size_t row, const Neighbourhood& found, size_t) {
                   const Finding& finding = parts.find(found, k_, Aggregate::mean);
                   if (detail == Detail::expectations) parts.expect(found, exclusions[row]);
                   use(row, finding);
                 });
}

}  // namespace odx
