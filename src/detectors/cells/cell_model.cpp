#include "detectors/cells/cell_model.hpp"

#include <algorithm>

#include "base/columns.hpp"
#include "base/quantiles.hpp"
#include "detectors/cells/cell_judge.hpp"
#include "detectors/cells/grouping.hpp"

namespace odx {
namespace {

// A cell is predicted from the columns of its district, and a number linearly from those of its
// block.
constexpr size_t widest_district = 96;

// `sorted` gets the column's values.
std::vector<PatientCount> count_patients(const double* cells, const PatientSample& sample,
                                         std::vector<double>& sorted) {
  sorted.assign(cells, cells + sample.rows.size());
  drop_missing(sorted);
  sort_values(sorted);
  const std::vector<ValueCount> rows = value_counts(sorted);
  std::vector<PatientCount> counts = mapped(rows, [](const ValueCount& one) {
    return PatientCount{one.value, static_cast<double>(one.count)};
  });
  const std::vector<double> distinct = mapped(counts, &PatientCount::value);
  for (size_t i = 0; i < sample.rows.size(); ++i) {
    if (sample.weights[i] == 1 || is_missing(cells[i])) continue;
    counts[count_below(distinct, cells[i])].patients -= 1 - sample.weights[i];
  }
  return counts;
}

// One row a feature, with gaps in place of dates.
Matrix columns_of(const Matrix& rows, const DateGaps& dates) {
  constexpr size_t together = 8;  // the doubles in a cache line
  Matrix columns(rows.columns(), rows.rows());
  Matrix some(together, rows.columns());
  for (size_t first = 0; first < rows.rows(); first += together) {
    const size_t count = std::min(together, rows.rows() - first);
    for (size_t i = 0; i < count; ++i) dates.apply(rows[first + i], some[i]);
    for (size_t j = 0; j < rows.columns(); ++j) {
      for (size_t i = 0; i < count; ++i) columns[j][first + i] = some[i][j];
    }
  }
  return columns;
}

std::vector<double> relative_weights(const Scaling& scaling, const DateGaps& dates) {
  std::vector<double> weights;
  for (const FeatureScale& scale : scaling.features) {
    if (scale.weight > 0) weights.push_back(scale.weight);
  }
  const double typical = quantile(weights, 0.5);
  weights.clear();
  for (const FeatureScale& scale : scaling.features) {
    const bool is_checked = scale.is_watched && (!scale.is_date || dates.follows(weights.size()));
    weights.push_back(is_checked         ? 1
                      : scale.weight > 0 ? std::clamp(scale.weight / typical, 1e-6, 1e6)
                                         : 0);
  }
  return weights;
}

// From the held-out deviations of the cells that are not suspect.
void fit_tails(const Matrix& rows, const PatientSample& sample, size_t most, CellModel& model,
               const Context& context) {
  Matrix deviations(std::min(rows.rows(), most), 4 * rows.columns(), missing_real);
  parallel_for(context, "tails", deviations.rows(), 100 + 20'000 / rows.columns(),
               [&](size_t begin, size_t end, size_t) {
                 CellJudge judge(model);
                 for (const uint32_t i : in_order_of_folds(sample, begin, end)) {
                   judge.judge(rows[i], sample.folds[i]);
                   with_wide_vectors([&] {
                     for (size_t j = 0; j < rows.columns(); ++j) {
                       if (!judge.has_prediction(j) || judge.is_pile(j) ||
                           !model.columns[j].is_measured || judge.ratio(j) > 1 / error_rate)
                         continue;
                       deviations[i][4 * j + judge.side(j)] =
                           judge.prediction(j).deviation(judge.z(j));
                     }
                   });
                 }
               });
  for_each_column(deviations, "tails", context, [&](size_t at, std::vector<double>& observed) {
    model.columns[at / 4].tails[at % 4] = Tail::fit(observed);
  });
}

}  // namespace

Positions in_order_of_folds(const PatientSample& sample, size_t begin, size_t end) {
  Positions places(end - begin);
  std::iota(places.begin(), places.end(), begin);
  std::sort(places.begin(), places.end(),
            [&](uint32_t a, uint32_t b) { return sample.folds[a] < sample.folds[b]; });
  return places;
}

CellModel CellModel::fit(const ReferenceRows& reference, const PatientSample& sample,
                         const Context& context) {
  const size_t width = reference.width();
  const Matrix given = reference.values->take(sample.rows);
  CellModel model;
  model.columns.resize(width);
  model.trees.resize(width);
  model.is_watched =
      mapped(reference.scaling.features, [](auto& scale) -> uint8_t { return scale.is_watched; });
  model.dates = DateGaps::fit(given, reference.scaling);
  model.weights = relative_weights(reference.scaling, model.dates);
  const Matrix cells = columns_of(given, model.dates);
  std::vector<std::vector<double>> measured(width);
  std::vector<BinnedColumn> binned(width);
  const size_t grain = 1 + 20'000 / given.rows();
  parallel_for(context, "columns", width, grain, [&](size_t begin, size_t end, size_t) {
    std::vector<double> sorted;
    for (size_t j = begin; j < end; ++j) {
      const std::vector<PatientCount> counts = count_patients(cells[j], sample, sorted);
      FeatureScale overall = reference.scaling.features[j];
      if (model.dates.follows(j)) overall.median = sorted_quantile(sorted, 0.5);
      model.columns[j] = ColumnModel::fit(counts, sorted, overall, measured[j]);
      binned[j] = BinnedColumn(cells[j], j, model.columns[j], sorted, sample);
    }
  });

  Positions used;
  for (uint32_t j = 0; j < width; ++j) {
    if (model.weights[j] > 0) used.push_back(j);
  }
  const auto districts = correlated_groups(binned, canonical_order(binned, used), widest_district);
  const Effort effort = Effort::for_measurements(
      count_if(used, [&](uint32_t j) { return model.columns[j].is_measured; }));
  std::vector<std::vector<const BinnedColumn*>> all(districts.size());
  std::vector<std::vector<const BinnedColumn*>> discrete(districts.size());
  std::vector<std::pair<uint32_t, size_t>> targets;
  std::vector<std::pair<Positions, size_t>> blocks;
  for (size_t d = 0; d < districts.size(); ++d) {
    Positions numeric;
    for (const uint32_t j : districts[d]) {
      all[d].push_back(&binned[j]);
      if (model.columns[j].is_measured) numeric.push_back(j);
      if (model.columns[j].states() == 1) continue;
      discrete[d].push_back(&binned[j]);
      targets.emplace_back(j, d);
    }
    for (Positions& block : correlated_groups(binned, numeric, effort.widest_block))
      blocks.emplace_back(std::move(block), d);
  }

  parallel_for(context, "trees", targets.size(), 1 + 2000 / given.rows(),
               [&](size_t begin, size_t end, size_t) {
                 for (size_t i = begin; i < end; ++i) {
                   const auto [j, d] = targets[i];
                   // Two codes in one row do not vouch for each other.
                   const auto may_predict = [&, target = j](const BinnedColumn* other) {
                     return !model.columns[target].has_doubtful_pile() ||
                            !model.columns[other->feature].has_doubtful_pile();
                   };
                   model.trees[j] = StateTree(binned[j], model.columns[j].states(),
                                              filtered(all[d], may_predict), sample);
                 }
               });
  model.blocks.resize(blocks.size());
  parallel_for(context, "mixture", blocks.size(), 1, [&](size_t b, size_t, size_t worker) {
    // A lone block has all the threads.
    Context own = blocks.size() == 1 ? context : single_threaded();
    if (worker == 0) own.on_progress = context.on_progress;
    model.blocks[b] =
        Block::fit(blocks[b].first, {cells, sample, measured, discrete[blocks[b].second], effort},
                   model.columns, own);
  });
  fit_tails(given, sample, effort.rows_for_tails, model, context);
  return model;
}

bool CellModel::suits(const ReferenceRows& reference) const {
  const size_t width = reference.width();
  if (columns.size() != width || trees.size() != width || weights.size() != width ||
      is_watched.size() != width || dates.since.size() != width)
    return false;
  bool sound = true;
  for (size_t j = 0; j < width; ++j) {
    sound = sound && (!columns[j].subgroup || columns[j].subgroup->feature < width) &&
            columns[j].categorical == reference.scaling.features[j].categorical &&
            (!(weights[j] > 0) || trees[j].suits(width, columns[j].states()));
  }
  for (size_t j = 0; j < width && sound; ++j) {
    if (!columns[j].categorical) continue;
    // An expected category must have a label.
    double last = -1;
    for (size_t row = 0; row < reference.size(); ++row)
      last = std::max(last, (*reference.values)[row][j]);
    sound = !dates.follows(j) &&
            all_of(columns[j].values, [last](double code) { return code >= 0 && code <= last; });
  }
  for (const Block& block : blocks) {
    for (const uint32_t j : block.features)
      sound = sound && j < width && columns[j].is_measured && weights[j] > 0;
    for (const Indicator& indicator : block.indicators) sound = sound && indicator.feature < width;
  }
  return sound;
}

}  // namespace odx
