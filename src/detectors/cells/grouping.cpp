#include "detectors/cells/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "base/hash.hpp"
#include "base/linalg.hpp"

namespace odx {
namespace {

// These bound the cost.
constexpr size_t most_compared = 2048;
constexpr size_t rows_compared = 400;
constexpr size_t links_a_column = 8;

// (minus the strength, one column, the other)
using ColumnLink = std::tuple<double, uint32_t, uint32_t>;

// Each column's strongest few rank correlations.
std::vector<ColumnLink> strongest_links(const std::vector<BinnedColumn>& columns,
                                        const Positions& features) {
  Matrix ranks(std::min(columns[features[0]].bins.size(), rows_compared), features.size());
  for (size_t j = 0; j < features.size(); ++j) {
    const std::vector<uint8_t>& bins = columns[features[j]].bins;
    double sum = 0;
    double count = 1e-9;
    for (size_t i = 0; i < ranks.rows(); ++i) {
      sum += bins[i] == most_states ? 0 : bins[i];
      count += bins[i] == most_states ? 0 : 1;
    }
    for (size_t i = 0; i < ranks.rows(); ++i)
      ranks[i][j] = bins[i] == most_states ? 0 : bins[i] - sum / count;
  }
  const Matrix products = cross_product(ranks);
  // The largest correlation that so many pairs show by chance. Groups built on such would fit these
  // rows better than any new ones.
  const double by_chance =
      std::tanh(2 * std::sqrt(std::log(features.size()) / static_cast<double>(ranks.rows())));
  const std::vector<double> inverse_norms = mapped(all_positions(features.size()), [&](uint32_t j) {
    return 1 / std::sqrt(products[j][j] + 1);
  });
  std::vector<ColumnLink> links;
  std::vector<ColumnLink> own;
  for (uint32_t a = 0; a < features.size(); ++a) {
    own.clear();
    double to_beat = by_chance;
    for (uint32_t b = 0; b < features.size(); ++b) {
      const double strength = std::abs(products[a][b]) * (inverse_norms[a] * inverse_norms[b]);
      if (b == a || strength <= to_beat) continue;
      // Rounded, so that the last bits of equal correlations decide nothing.
      const ColumnLink link(-std::round(strength * 1e6), a, b);
      own.insert(std::upper_bound(own.begin(), own.end(), link), link);
      own.resize(std::min(own.size(), links_a_column));
      if (own.size() == links_a_column) to_beat = -std::get<0>(own.back()) / 1e6;
    }
    links.insert(links.end(), own.begin(), own.end());
  }
  std::sort(links.begin(), links.end());
  return links;
}

}  // namespace

Positions canonical_order(const std::vector<BinnedColumn>& columns, Positions features) {
  std::vector<uint64_t> keys(columns.size());
  for (const uint32_t j : features)
    keys[j] = hash_bytes(columns[j].bins.data(), columns[j].bins.size());
  std::sort(features.begin(), features.end(),
            [&](uint32_t a, uint32_t b) { return std::tie(keys[a], a) < std::tie(keys[b], b); });
  return features;
}

// Single linkage, which stops where a group is full.
std::vector<Positions> correlated_groups(const std::vector<BinnedColumn>& columns,
                                         const Positions& features, size_t widest) {
  if (features.empty()) return {};
  if (features.size() <= widest) return {features};
  if (features.size() > most_compared) {
    const auto middle = features.begin() + static_cast<ptrdiff_t>(features.size() / 2);
    std::vector<Positions> groups = correlated_groups(columns, {features.begin(), middle}, widest);
    for (Positions& group : correlated_groups(columns, {middle, features.end()}, widest)) {
      groups.push_back(std::move(group));
    }
    return groups;
  }

  std::vector<Positions> clusters(features.size());
  Positions cluster_of = all_positions(features.size());
  for (uint32_t j = 0; j < features.size(); ++j) clusters[j] = {j};
  for (const auto& [strength, a, b] : strongest_links(columns, features)) {
    const uint32_t home = cluster_of[a];
    Positions& joining = clusters[cluster_of[b]];
    if (home == cluster_of[b] || clusters[home].size() + joining.size() > widest) continue;
    for (const uint32_t j : joining) {
      cluster_of[j] = home;
      clusters[home].push_back(j);
    }
    joining.clear();
  }
  std::vector<Positions> groups;
  for (const Positions& cluster : clusters) {
    if (groups.empty() || groups.back().size() + cluster.size() > widest) groups.emplace_back();
    for (const uint32_t j : cluster) groups.back().push_back(features[j]);
  }
  return groups;
}

}  // namespace odx
