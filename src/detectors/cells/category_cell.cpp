#include "detectors/cells/category_cell.hpp"

#include <cmath>
#include <numeric>

#include "base/quantiles.hpp"

namespace odx {
namespace {

constexpr size_t most_partner_levels = 32;
constexpr size_t most_partnered_levels = 256;
constexpr size_t most_bins = most_partner_levels + 1;

// How much likelier the bins make the categories, less a price for each figure that this needs.
double partner_gain(const std::vector<uint32_t>& codes, size_t levels, const uint8_t* bins,
                    size_t bin_count, const std::vector<double>& entropies,
                    std::vector<uint32_t>& counts) {
  // The last column of `counts` takes the missing codes.
  counts.assign(bin_count * (levels + 1), 0);
  for (size_t i = 0; i < codes.size(); ++i) ++counts[bins[i] * (levels + 1) + codes[i]];
  double gain = 0;
  size_t all = 0;
  double used_bins = 0;
  double used_levels = 0;
  for (size_t bin = 0; bin < bin_count; ++bin) {
    const uint32_t* line = &counts[bin * (levels + 1)];
    const size_t total = std::accumulate(line, line + levels, size_t{0});
    for (size_t level = 0; level < levels; ++level) gain += entropies[line[level]];
    gain -= entropies[total];
    all += total;
    used_bins += total > 0 ? 1 : 0;
  }
  for (size_t level = 0; level < levels; ++level) {
    size_t total = 0;
    for (size_t bin = 0; bin < bin_count; ++bin) total += counts[bin * (levels + 1) + level];
    gain -= entropies[total];
    used_levels += total > 0 ? 1 : 0;
  }
  constexpr double price = 2;
  return gain + entropies[all] - price * (used_bins - 1) * (used_levels - 1);
}

void count_categories(CategoryCell& cell, const Matrix& values, size_t levels, bool partnered) {
  const size_t last = partnered ? cell.partner.size() : 0;
  cell.counts = Matrix(last + 1, levels, 0);
  for (size_t row = 0; row < values.rows(); ++row) {
    if (is_missing(values[row][cell.feature])) continue;
    const auto code = static_cast<size_t>(values[row][cell.feature]);
    ++cell.counts[last][code];
    if (partnered) ++cell.counts[cell.partner.of(values[row])][code];
  }
  for (size_t line = 0; line <= last; ++line) {
    const double* counts = cell.counts[line];
    cell.totals.push_back(std::accumulate(counts, counts + levels, 0.0));
    cell.commonest.push_back(std::max_element(counts, counts + levels) - counts);
  }
}

}  // namespace

size_t level_count(const Matrix& values, size_t feature) {
  double largest = 0;
  for (size_t row = 0; row < values.rows(); ++row) {
    if (values[row][feature] > largest) largest = values[row][feature];
  }
  return static_cast<size_t>(largest) + 1;
}

Binning::Binning(const Matrix& sample, uint32_t column, bool categorical) : feature(column) {
  std::vector<double> values = sample.observed(column);
  sort_values(values);
  if (categorical) {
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

std::vector<CategoryCell> CategoryCell::fit(const Population& population, const Matrix& sample,
                                            const Positions& district, const Context& context) {
  const auto& scales = population.scaling.features;
  std::vector<CategoryCell> cells;
  for (const uint32_t j : district) {
    if (scales[j].categorical) cells.emplace_back().feature = j;
  }
  if (cells.empty()) return cells;

  constexpr size_t most_steps = 200'000'000;
  const size_t rows = std::min(sample.rows(), 100 + most_steps / (cells.size() * district.size()));
  std::vector<Binning> binnings;
  std::vector<uint8_t> bins;
  for (const uint32_t j : district) {
    const Binning& binning = binnings.emplace_back(sample, j, scales[j].categorical);
    for (size_t i = 0; i < rows; ++i) bins.push_back(binning.of(sample[i]));
  }
  std::vector<double> entropies(rows + 1, 0);  // n log n
  for (size_t n = 1; n <= rows; ++n) entropies[n] = static_cast<double>(n) * std::log(n);

  parallel_for(context, "categories", cells.size(), 1, [&](size_t at, size_t, size_t) {
    CategoryCell& cell = cells[at];
    const size_t levels = level_count(*population.values, cell.feature);
    std::vector<uint32_t> codes(rows);
    for (size_t i = 0; i < rows; ++i) {
      const double code = sample[i][cell.feature];
      codes[i] = is_missing(code) ? levels : static_cast<uint32_t>(code);
    }
    double best = 0;
    std::vector<uint32_t> counts;
    for (size_t j = 0; j < district.size() && levels <= most_partnered_levels; ++j) {
      if (district[j] == cell.feature) continue;
      const double gain =
          partner_gain(codes, levels, &bins[j * rows], binnings[j].size(), entropies, counts);
      if (gain > best + 1e-6) std::tie(best, cell.partner) = std::pair(gain, binnings[j]);
    }
    count_categories(cell, *population.values, levels, best > 0);
  });
  return cells;
}

size_t CategoryCell::line(const double* row) const {
  constexpr double fewest_rows = 10;
  const size_t last = counts.rows() - 1;
  return last > 0 && totals[partner.of(row)] >= fewest_rows ? partner.of(row) : last;
}

double CategoryCell::chance(const double* row) const {
  const bool is_known = row[feature] < static_cast<double>(counts.columns());
  const auto others = [&](size_t line) {
    return is_known ? std::max(counts[line][static_cast<size_t>(row[feature])] - 1, 0.0) : 0;
  };
  const size_t last = counts.rows() - 1;
  const double overall = (others(last) + 0.5) / (totals[last] + 1);
  const size_t own = line(row);
  // The bin's counts lean on the overall chance, but a bin never makes a category seem rarer than
  // both that and half a row of its own.
  return std::max((others(own) + overall) / (totals[own] + 1),
                  std::min(overall, 0.5 / (totals[own] + 1)));
}

}  // namespace odx
