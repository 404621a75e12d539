#include "detectors/row_view.hpp"

#include <algorithm>
#include <cmath>

#include "base/columns.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

// The share of the sample that is taken to be outlying, and the share that a group must hold not
// to be.
constexpr double outlying_share = 0.2;

double variance_of(const Matrix& points, const Positions& rows, size_t j) {
  double count = 1e-9;
  double sum = 0;
  double squares = 0;
  for (const uint32_t i : rows) {
    if (is_missing(points[i][j])) continue;
    ++count;
    sum += points[i][j];
    squares += points[i][j] * points[i][j];
  }
  return std::max(0.0, squares / count - std::pow(sum / count, 2));
}

}  // namespace

Matrix RowView::points_of(const Matrix& values) const {
  Matrix points(values.rows(), values.columns());
  constexpr size_t rows_in_cache = 64;
  for (size_t first = 0; first < values.rows(); first += rows_in_cache) {
    const size_t count = std::min(rows_in_cache, values.rows() - first);
    for (size_t j = 0; j < values.columns(); ++j)
      scales_[j].place(values[first] + j, points[first] + j, count, values.columns());
  }
  return points;
}

Space RowView::space(Metric metric) const {
  Space space{metric, {}};
  for (const RankScale& scale : scales_) {
    const double unit = scale.unit();
    space.axes.push_back(
        {scale.is_categorical(), scale.is_categorical() ? unit : 1, 0, unit, unit});
  }
  return space;
}

Positions RowView::find_core(const ReferenceRows& reference, Positions sample, Metric metric,
                             const Context& context) {
  sample.resize(std::min(sample.size(), sample_size(k_)));
  const Matrix points = points_of(reference.values->take(sample));
  // A row's distance to a fifth of the others tells whether it belongs to a large group. A part of
  // the rows is enough to ask. Each counts itself, so that equal rows get equal distances.
  constexpr size_t most_landmarks = 160;
  Positions core = all_positions(sample.size());
  core.resize(std::min(core.size(), most_landmarks));
  const auto reach = 1 + static_cast<size_t>(outlying_share * static_cast<double>(core.size()));
  std::vector<double> distances(sample.size());
  Index(space(metric), points.take(core), {})
      .search(points, {}, {Reach::Kind::rows, reach}, context,
              [&](size_t i, const Neighbourhood& found, size_t) {
                distances[i] = found[found.size - 1].distance;
              });
  std::vector<double> scratch = distances;
  const double limit = quantile(scratch, 1 - outlying_share);
  core.clear();
  for (uint32_t i = 0; i < sample.size(); ++i) {
    if (are_tied(limit, distances[i])) core.push_back(i);
  }
  // Leaving a patient out must leave somebody in.
  const bool is_one_patient = std::all_of(core.begin(), core.end(), [&](uint32_t i) {
    return reference.unit(sample[i]) == reference.unit(sample[core.front()]);
  });
  if (core.size() <= k_ || is_one_patient) return sample;

  // Outliers widen a column, and so would hide themselves. Its variance is taken two thirds from
  // the core.
  for (size_t j = 0; j < scales_.size(); ++j) {
    const double unit = scales_[j].unit();
    if (scales_[j].is_categorical() || unit == 0) continue;
    scales_[j].stretch(1 / std::sqrt((2 * variance_of(points, core, j) / unit / unit + 1) / 3));
  }
  return take(sample, core);
}

RowView::RowView(const ReferenceRows& reference, const Positions& sample, Metric metric, size_t k,
                 const Context& context)
    : k_(k), scales_(reference.width()) {
  for_each_column(reference.values->take(sample), "scaling", context,
                  [&](size_t j, std::vector<double>& observed) {
                    scales_[j] = RankScale(observed, reference.scaling.features[j]);
                  });
  rows_.emplace(reference, find_core(reference, sample, metric, context));
  core_ = reference.take(rows_->rows());
  // Which of several equal rows was sampled is chance, so a row that several patients have belongs
  // to none of them.
  std::vector<bool> is_shared(core_.size(), false);
  for (size_t row = 0; row < reference.patients.size(); ++row) {
    const int32_t twin = rows_->find((*reference.values)[row]);
    if (twin >= 0 && core_.patients[twin] != reference.patients[row]) is_shared[twin] = true;
  }
  for (size_t i = 0; i < core_.patients.size(); ++i) {
    if (is_shared[rows_->find((*core_.values)[i])]) core_.patients[i] = -1;
  }
  build(metric);
}

void RowView::build(Metric metric) {
  index_.emplace(space(metric), points_of(*core_.values), core_.patients);
  sorted_patients_ = core_.patients;
  std::sort(sorted_patients_.begin(), sorted_patients_.end());
}

void RowView::save(Writer& writer) const {
  rows_->save(writer);
  writer(metric(), k_, scales_, core_.patients);
}

RowView::RowView(Reader& reader, const ReferenceRows& reference)
    : rows_(std::in_place, reader, reference), core_(reference.take(rows_->rows())) {
  const Metric metric = load_metric(reader);
  std::vector<int32_t> patients;
  reader(k_, scales_, patients);
  const auto& features = reference.scaling.features;
  reader.require(
      k_ > 0 && k_ < reference.size() && core_.size() > 0 &&
      std::equal(scales_.begin(), scales_.end(), features.begin(), features.end(),
                 [](auto& scale, auto& feature) {
                   return scale.is_categorical() == feature.categorical;
                 }) &&
      std::equal(patients.begin(), patients.end(), core_.patients.begin(), core_.patients.end(),
                 [](int32_t stored, int32_t own) { return stored == own || stored == -1; }));
  core_.patients = std::move(patients);
  build(metric);
}

bool RowView::treats_alike(int32_t patient, int32_t other) const {
  const auto has_rows = [this](int32_t one) {
    return one >= 0 && std::binary_search(sorted_patients_.begin(), sorted_patients_.end(), one);
  };
  return patient == other || !(has_rows(patient) || has_rows(other));
}

void RowView::assess(const Queries& queries, Detail detail, const Use& use) const {
  std::vector<Exclusion> exclusions(queries.size());
  for (size_t row = 0; row < queries.size(); ++row) {
    exclusions[row] = {rows_->find((*queries.values)[row]), queries.exclusions[row].patient};
  }
  NeighbourParts parts(core_, *index_);
  std::vector<double> deviation(scales_.size());
  index_->search(points_of(*queries.values), exclusions, {Reach::Kind::rows, k_}, single_threaded(),
                 [&](size_t row, const Neighbourhood& found, size_t) {
                   Finding finding = parts.find(found, k_, Aggregate::mean);
                   if (detail == Detail::expectations)
                     finding = parts.expect(found, exclusions[row]);
                   for (size_t j = 0; j < scales_.size(); ++j) {
                     deviation[j] = finding.deviation[j] / std::max(scales_[j].unit(), 1e-300);
                   }
                   finding.deviation = deviation.data();
                   use(row, finding);
                 });
}

}  // namespace odx
