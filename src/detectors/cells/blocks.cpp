#include "detectors/cells/blocks.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/hash.hpp"
#include "base/linalg.hpp"

namespace odx {
namespace {

constexpr size_t largest_district = 2048;
constexpr size_t widest_single = 40;  // A district up to this wide is one block.
constexpr size_t widest_block = 32;
constexpr size_t rows_for_correlation = 500;

// (minus the strength, one column, the other), for each column's strongest few.
using ColumnLink = std::tuple<double, uint32_t, uint32_t>;

std::vector<ColumnLink> strongest_links(const Matrix& rows, const Positions& district) {
  Matrix clipped(std::min(rows.rows(), rows_for_correlation), district.size());
  for (size_t i = 0; i < clipped.rows(); ++i) {
    for (size_t j = 0; j < district.size(); ++j) {
      const double z = rows[i][district[j]];
      clipped[i][j] = is_missing(z) ? 0 : std::clamp(z, -3.0, 3.0);
    }
  }
  const Matrix products = cross_product(clipped);
  // The largest correlation that so many pairs show by chance. Blocks built on such would fit these
  // rows better than any new ones.
  const double by_chance =
      std::tanh(2 * std::sqrt(std::log(district.size()) / static_cast<double>(clipped.rows())));
  std::vector<ColumnLink> links;
  std::vector<ColumnLink> own;
  for (uint32_t a = 0; a < district.size(); ++a) {
    own.clear();
    for (uint32_t b = 0; b < district.size(); ++b) {
      const double size = std::sqrt((products[a][a] + 1) * (products[b][b] + 1));
      // Rounded, so that the last bits of equal correlations decide nothing.
      const double strength = std::round(std::abs(products[a][b]) / size * 1e6) / 1e6;
      if (b != a && strength > by_chance) own.emplace_back(-strength, a, b);
    }
    constexpr size_t links_a_column = 8;
    const auto end = own.begin() + static_cast<ptrdiff_t>(std::min(own.size(), links_a_column));
    std::partial_sort(own.begin(), end, own.end());
    links.insert(links.end(), own.begin(), end);
  }
  std::sort(links.begin(), links.end());
  return links;
}

}  // namespace

std::vector<Positions> column_districts(const Matrix& sample, Positions columns) {
  std::vector<uint64_t> keys(sample.columns(), 0);
  for (size_t i = 1; i < std::min(sample.rows(), rows_for_correlation); ++i) {
    for (const uint32_t j : columns) {
      const double cell = sample[i][j];
      const double before = sample[i - 1][j];
      keys[j] = mix(keys[j], is_missing(cell) ? 0 : cell < before ? 1 : cell > before ? 2 : 3);
    }
  }
  std::sort(columns.begin(), columns.end(),
            [&](uint32_t a, uint32_t b) { return std::tie(keys[a], a) < std::tie(keys[b], b); });
  const size_t count = (columns.size() + largest_district - 1) / largest_district;
  std::vector<Positions> districts(count);
  for (size_t j = 0; j < columns.size(); ++j) districts[j % count].push_back(columns[j]);
  return districts;
}

std::vector<Positions> correlated_blocks(const Matrix& rows, const Positions& district) {
  if (district.empty()) return {};
  if (district.size() <= widest_single) return {district};

  std::vector<Positions> clusters(district.size());
  Positions cluster_of = all_positions(district.size());
  for (uint32_t j = 0; j < district.size(); ++j) clusters[j] = {j};
  for (const auto& [strength, a, b] : strongest_links(rows, district)) {
    const uint32_t home = cluster_of[a];
    Positions& joining = clusters[cluster_of[b]];
    if (home == cluster_of[b] || clusters[home].size() + joining.size() > widest_block) continue;
    for (const uint32_t j : joining) {
      cluster_of[j] = home;
      clusters[home].push_back(j);
    }
    joining.clear();
  }
  std::vector<Positions> blocks;
  for (const Positions& cluster : clusters) {
    if (blocks.empty() || blocks.back().size() + cluster.size() > widest_block)
      blocks.emplace_back();
    for (const uint32_t j : cluster) blocks.back().push_back(district[j]);
  }
  return blocks;
}

}  // namespace odx
