#include "dataset/kinds.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantiles.hpp"

namespace odx {
namespace {

constexpr size_t most_bins = 64;
constexpr size_t fewest_kind_patients = 10;
// Of finding any kind in a table whose gaps have nothing to do with its values.
constexpr double false_kind_chance = 0.01;

struct ValueBin {
  double low;  // not included
  double high;
  Positions rows;
};

size_t count_patients(const ReferenceRows& reference, const Positions& rows) {
  if (reference.patients.empty()) return rows.size();
  std::vector<int64_t> units = mapped(rows, [&](uint32_t row) { return reference.unit(row); });
  std::sort(units.begin(), units.end());
  return std::unique(units.begin(), units.end()) - units.begin();
}

// One for each category, or between each two quantiles.
std::vector<ValueBin> narrow_bins(const ReferenceRows& reference, size_t feature) {
  const Matrix& values = *reference.values;
  std::vector<double> observed = values.observed(feature);
  if (observed.empty()) return {};
  std::vector<double> edges;
  if (reference.scaling.features[feature].categorical) {
    const auto last = static_cast<size_t>(*std::max_element(observed.begin(), observed.end()));
    for (size_t code = 0; code <= last; ++code) edges.push_back(static_cast<double>(code));
  } else {
    for (size_t i = 1; i < most_bins; ++i) edges.push_back(static_cast<double>(i) / most_bins);
    edges = quantiles(observed, edges);
    edges.push_back(HUGE_VAL);
  }
  std::vector<ValueBin> bins;
  bins.reserve(edges.size());
  for (const double edge : edges)
    bins.push_back({bins.empty() ? -HUGE_VAL : bins.back().high, edge, {}});
  for (uint32_t row = 0; row < values.rows(); ++row) {
    const double value = values[row][feature];
    if (!is_missing(value)) bins[count_below(edges, value)].rows.push_back(row);
  }
  return bins;
}

// Joins neighbours until each has enough patients.
std::vector<ValueBin> widened(std::vector<ValueBin> narrow, const ReferenceRows& reference) {
  std::vector<ValueBin> bins;
  const auto is_small = [&] {
    return count_patients(reference, bins.back().rows) < fewest_kind_patients;
  };
  const auto join = [&](const ValueBin& next) {
    bins.back().high = next.high;
    bins.back().rows.insert(bins.back().rows.end(), next.rows.begin(), next.rows.end());
  };
  for (ValueBin& bin : narrow) {
    if (!bins.empty() && (bin.rows.empty() || is_small())) {
      join(bin);
    } else {
      bins.push_back(std::move(bin));
    }
  }
  if (bins.size() > 1 && is_small()) {
    const ValueBin last = std::move(bins.back());
    bins.pop_back();
    join(last);
  }
  return bins;
}

// The log-likelihood ratio, for each patient, of a share of thin rows against the table's.
double thin_evidence(double share, double usual) {
  if (share <= usual) return 0;
  const double rest = share < 1 ? (1 - share) * std::log((1 - share) / (1 - usual)) : 0;
  return share * std::log(share / usual) + rest;
}

// The bins in which most rows are thin, and more than chance would put there (Chernoff's bound,
// shared among all the bins of the table). Neighbouring bins of numbers pool their evidence.
std::vector<ValueBin> thin_bins(const ReferenceRows& reference, size_t feature,
                                const std::vector<bool>& thin, double usual) {
  const bool is_numeric = !reference.scaling.features[feature].categorical;
  std::vector<ValueBin> bins = narrow_bins(reference, feature);
  if (is_numeric) bins = widened(std::move(bins), reference);
  const auto thin_share = [&](const Positions& rows) {
    const size_t count = count_if(rows, [&](uint32_t row) { return thin[row]; });
    return static_cast<double>(count) / static_cast<double>(std::max<size_t>(rows.size(), 1));
  };
  const double needed =
      std::log(static_cast<double>(most_bins * reference.width()) / false_kind_chance);
  std::vector<ValueBin> found;
  for (auto first = bins.begin(); first != bins.end();) {
    Positions rows;
    auto end = first;
    for (; end != bins.end() && thin_share(end->rows) > 0.5 && (is_numeric || end == first);
         ++end) {
      rows.insert(rows.end(), end->rows.begin(), end->rows.end());
    }
    const size_t patients = count_patients(reference, rows);
    if (patients >= fewest_kind_patients &&
        static_cast<double>(patients) * thin_evidence(thin_share(rows), usual) >= needed) {
      found.insert(found.end(), first, end);
    }
    first = std::max(end, first + 1);
  }
  return found;
}

// Whether most of the rows have two measurements, or a column that most of the table lacks. Rows
// that only say that nothing was measured have nothing to be judged on.
bool have_substance(const ReferenceRows& reference, const Positions& rows,
                    const std::vector<bool>& is_rare) {
  return rows.size() < 2 * count_if(
                               rows,
                               [&](uint32_t row) {
                                 size_t measurements = 0;
                                 for (size_t j = 0; j < reference.width(); ++j) {
                                   const FeatureScale& scale = reference.scaling.features[j];
                                   if (scale.weight == 0 || is_missing((*reference.values)[row][j]))
                                     continue;
                                   measurements += scale.is_discrete() ? 0 : 1;
                                   if (is_rare[j] || measurements == 2) return true;
                                 }
                                 return false;
                               });
}

std::vector<bool> find_rare_columns(const Matrix& values) {
  return mapped(all_positions(values.columns()),
                [&](uint32_t j) { return 2 * values.observed(j).size() < values.rows(); });
}

}  // namespace

Kinds::Kinds(const ReferenceRows& reference, const std::vector<bool>& thin,
             const Context& context) {
  const size_t count = std::count(thin.begin(), thin.end(), true);
  if (2 * count <= fewest_kind_patients) return;
  const double usual = static_cast<double>(count) / static_cast<double>(thin.size());
  const std::vector<Sufficiency::Weights> weights =
      mapped(all_positions(reference.size()), [&](uint32_t row) {
        return Sufficiency::weights_of((*reference.values)[row], reference.scaling);
      });
  const std::vector<bool> is_rare = find_rare_columns(*reference.values);
  std::vector<std::vector<Kind>> by_feature(reference.width());
  const size_t grain = 1 + 50'000 / reference.size();
  parallel_each(context, "finding kinds of row", by_feature.size(), grain, [&](size_t j, size_t) {
    if (reference.scaling.features[j].weight == 0) return;
    for (const ValueBin& bin : thin_bins(reference, j, thin, usual)) {
      if (!have_substance(reference, bin.rows, is_rare)) continue;
      by_feature[j].push_back(
          {static_cast<uint32_t>(j), bin.low, bin.high, Sufficiency(take(weights, bin.rows))});
    }
  });
  for (const std::vector<Kind>& some : by_feature)
    kinds_.insert(kinds_.end(), some.begin(), some.end());
}

bool Kinds::is_complete(const double* row, const Scaling& scaling) const {
  if (kinds_.empty()) return false;
  Sufficiency::Weights has = Sufficiency::weights_of(row, scaling);
  // Exactly half is too little here: of a kind that has an age and one test, it is the age alone.
  for (double* weight : {&has.all, &has.numeric, &has.measured}) *weight *= 1 - 2 * tie_tolerance;
  return any_of(kinds_, [&](const Kind& kind) {
    return row[kind.feature] > kind.low && row[kind.feature] <= kind.high &&
           !kind.sufficiency.is_thin(has);
  });
}

bool Kinds::suits(size_t width) const {
  return all_of(kinds_, [width](const Kind& kind) { return kind.feature < width; });
}

}  // namespace odx
