#include "detectors/cells/category_cell.hpp"

#include <cmath>
#include <numeric>

#include "base/quantiles.hpp"

namespace odx {
namespace {

constexpr size_t most_bins = 33;
constexpr size_t most_partnered_levels = 256;
constexpr size_t most_ruling_partners = 2;
// A level that a bin should hold this often by chance, and all but never does, is ruled out there.
constexpr double least_ruled_out = 10;

std::vector<double> distinct_values(const Matrix& values, size_t feature) {
  std::vector<double> distinct = values.observed(feature);
  sort_values(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  return distinct;
}

// What one column's bins tell of another's levels.
struct Tie {
  double gain = 0;       // in log likelihood, less a price for each figure that it needs
  double ruled_out = 0;  // the most rows that a bin should have of a level that it all but lacks
};

class TieMeter {
 public:
  // A missing cell has the code `levels`.
  TieMeter(std::vector<uint32_t> codes, size_t levels, const std::vector<double>& entropies)
      : codes_(std::move(codes)), entropies_(entropies), level_totals_(levels + 1, 0) {
    for (const uint32_t code : codes_) ++level_totals_[code];
    level_totals_.pop_back();
  }

  Tie measure(const uint8_t* bins, size_t bin_count) {
    constexpr double price = 2;
    const size_t levels = level_totals_.size();
    const size_t all = std::accumulate(level_totals_.begin(), level_totals_.end(), size_t{0});
    counts_.assign(bin_count * (levels + 1), 0);
    for (size_t i = 0; i < codes_.size(); ++i) ++counts_[bins[i] * (levels + 1) + codes_[i]];
    Tie tie{entropies_[all] + price * static_cast<double>(levels - 1), 0};
    for (const size_t total : level_totals_) tie.gain -= entropies_[total];
    for (size_t bin = 0; bin < bin_count; ++bin) {
      const uint32_t* line = &counts_[bin * (levels + 1)];
      const size_t total = std::accumulate(line, line + levels, size_t{0});
      if (total == 0) continue;
      tie.gain -= entropies_[total] + price * static_cast<double>(levels - 1);
      for (size_t level = 0; level < levels; ++level) {
        tie.gain += entropies_[line[level]];
        const double by_chance =
            static_cast<double>(total * level_totals_[level]) / static_cast<double>(all);
        if (line[level] <= 1 + by_chance / 100) tie.ruled_out = std::max(tie.ruled_out, by_chance);
      }
    }
    return tie;
  }

 private:
  std::vector<uint32_t> codes_;
  const std::vector<double>& entropies_;
  std::vector<size_t> level_totals_;
  std::vector<uint32_t> counts_;
};

// Positions among `ties`, the first of equals; the one that gains most comes first.
std::vector<size_t> chosen_partners(std::vector<Tie> ties) {
  std::vector<size_t> chosen;
  const auto choose = [&](double Tie::*figure, double least) {
    size_t best = ties.size();
    for (size_t j = 0; j < ties.size(); ++j) {
      if (ties[j].*figure > least + 1e-6) std::tie(best, least) = std::pair(j, ties[j].*figure);
    }
    if (best == ties.size()) return;
    chosen.push_back(best);
    ties[best] = {};
  };
  choose(&Tie::gain, 0);
  for (size_t i = 0; i < most_ruling_partners; ++i) choose(&Tie::ruled_out, least_ruled_out);
  return chosen;
}

CategoryCell counted_cell(CategoryCell cell, const Matrix& values, const Binning* partner) {
  if (partner != nullptr) cell.partner = *partner;
  const size_t last = partner != nullptr ? partner->size() : 0;
  const size_t levels = cell.levels.size();
  cell.counts = Matrix(last + 1, levels, 0);
  for (size_t row = 0; row < values.rows(); ++row) {
    const size_t level = cell.level(values[row]);
    if (level == levels) continue;
    ++cell.counts[last][level];
    if (partner != nullptr) ++cell.counts[partner->of(values[row])][level];
  }
  for (size_t line = 0; line <= last; ++line) {
    const double* counts = cell.counts[line];
    cell.totals.push_back(std::accumulate(counts, counts + levels, 0.0));
    cell.commonest.push_back(std::max_element(counts, counts + levels) - counts);
  }
  return cell;
}

}  // namespace

Binning::Binning(const Matrix& sample, uint32_t column, bool is_discrete) : feature(column) {
  std::vector<double> values = sample.observed(column);
  sort_values(values);
  if (is_discrete) {
    edges = values;
  } else if (!values.empty()) {
    for (const double share : {0.05, 0.2, 0.4, 0.6, 0.8, 0.95}) {
      edges.push_back(values[static_cast<size_t>(share * static_cast<double>(values.size()))]);
    }
  }
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  if (!edges.empty() && edges.back() == values.back()) edges.pop_back();
  if (size() > most_bins) edges.clear();
}

std::vector<CategoryCell> CategoryCell::fit(const ReferenceRows& reference, const Matrix& sample,
                                            const Positions& district, const Context& context) {
  const auto& scales = reference.scaling.features;
  Positions targets;
  std::copy_if(district.begin(), district.end(), std::back_inserter(targets),
               [&](uint32_t j) { return scales[j].is_discrete(); });
  if (targets.empty()) return {};

  constexpr size_t most_steps = 200'000'000;
  const size_t rows =
      std::min(sample.rows(), 100 + most_steps / (targets.size() * district.size()));
  std::vector<Binning> binnings;
  std::vector<uint8_t> bins;
  for (const uint32_t j : district) {
    const Binning& binning = binnings.emplace_back(sample, j, scales[j].is_discrete());
    for (size_t i = 0; i < rows; ++i) bins.push_back(binning.of(sample[i]));
  }
  std::vector<double> entropies(rows + 1, 0);  // n log n
  for (size_t n = 1; n <= rows; ++n) entropies[n] = static_cast<double>(n) * std::log(n);

  std::vector<std::vector<CategoryCell>> by_target(targets.size());
  parallel_for(context, "categories", targets.size(), 1, [&](size_t at, size_t, size_t) {
    const CategoryCell bare{
        targets[at], distinct_values(*reference.values, targets[at]), {}, {}, {}, {}};
    if (bare.levels.empty()) return;
    std::vector<uint32_t> codes(rows);
    for (size_t i = 0; i < rows; ++i) codes[i] = bare.level(sample[i]);
    TieMeter meter(std::move(codes), bare.levels.size(), entropies);
    std::vector<Tie> ties(bare.levels.size() <= most_partnered_levels ? district.size() : 0);
    for (size_t j = 0; j < ties.size(); ++j) {
      if (district[j] != bare.feature) ties[j] = meter.measure(&bins[j * rows], binnings[j].size());
    }
    for (const size_t j : chosen_partners(std::move(ties))) {
      by_target[at].push_back(counted_cell(bare, *reference.values, &binnings[j]));
    }
    if (by_target[at].empty())
      by_target[at].push_back(counted_cell(bare, *reference.values, nullptr));
  });
  std::vector<CategoryCell> cells;
  for (auto& some : by_target) std::move(some.begin(), some.end(), std::back_inserter(cells));
  return cells;
}

size_t CategoryCell::level(const double* row) const {
  const size_t found = count_below(levels, row[feature]);
  return found < levels.size() && levels[found] == row[feature] ? found : levels.size();
}

size_t CategoryCell::line(const double* row) const {
  constexpr double fewest_rows = 10;
  const size_t last = counts.rows() - 1;
  if (last == 0) return last;
  const size_t bin = partner.of(row);
  return totals[bin] >= fewest_rows ? bin : last;
}

double CategoryCell::chance(const double* row) const {
  const size_t own_level = level(row);
  const auto others = [&](size_t line) {
    return own_level < levels.size() ? std::max(counts[line][own_level] - 1, 0.0) : 0;
  };
  const size_t last = counts.rows() - 1;
  const double overall = (others(last) + 0.5) / (totals[last] + 1);
  const size_t own = line(row);
  const double in_bin = (others(own) + overall) / (totals[own] + 1);
  if (overall * totals[own] >= least_ruled_out) return in_bin;
  // A bin that is too small to rule the level out makes it no rarer than half a row of its own.
  return std::max(in_bin, std::min(overall, 0.5 / (totals[own] + 1)));
}

bool CategoryCell::suits(const ReferenceRows& reference) const {
  if (feature >= reference.width() || partner.feature >= reference.width()) return false;
  const FeatureScale& scale = reference.scaling.features[feature];
  if (!scale.categorical) return scale.flag;
  size_t row = 0;
  const Matrix& values = *reference.values;
  while (row < values.rows() && values[row][feature] != levels.back()) ++row;
  return row < values.rows() && std::all_of(levels.begin(), levels.end(), [&](double code) {
           return code >= 0 && code <= levels.back();
         });
}

}  // namespace odx
