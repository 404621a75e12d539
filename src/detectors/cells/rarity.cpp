#include "detectors/cells/rarity.hpp"

#include "base/quantiles.hpp"

namespace odx {
namespace {

// The share of a column's cells, on one side, whose evidence should be above its offset.
constexpr double rare_share = 0.004;

// Evidence is minus a log density, so its tail thins by about e for each unit: that carries the
// evidence at each of a few ranks to the rare share. The very top ranks are too unsteady to use.
Rarity side_rarity(const std::vector<double>& descending, double cells, double least) {
  constexpr double least_rank = 3;
  constexpr std::array<double, 4> shares{0.015, 0.005, 0.0025, 0.001};
  double level = 0;
  double next_level = 0;
  double carry = 0;
  for (const double share : shares) {
    const auto rank = static_cast<size_t>(std::max(least_rank, std::round(share * cells)));
    if (rank >= descending.size()) return {least, 0, 0};
    level += descending[rank - 1] / shares.size();
    next_level += descending[rank] / shares.size();
    carry += std::log(static_cast<double>(rank) / cells / rare_share) / shares.size();
  }
  const double offset = std::max(least, level + carry);
  return {offset, next_level, offset - std::max(least, next_level + carry)};
}

}  // namespace

std::array<Rarity, 2> learn_rarity(const std::vector<std::pair<double, bool>>& cells,
                                   bool categorical) {
  // What a well-behaved column would have, for one too short to tell.
  const double usual = categorical ? 1 - std::log(rare_share) : 3;
  constexpr size_t fewest_cells = 8;
  if (cells.size() < fewest_cells) return {Rarity{usual}, Rarity{usual}};
  std::vector<double> sorted;
  std::array<std::vector<double>, 2> sides;
  sorted.reserve(cells.size());
  for (const auto& [evidence, above] : cells) {
    sorted.push_back(evidence);
    sides[above ? 1 : 0].push_back(evidence);
  }
  sort_values(sorted);
  const auto count = static_cast<double>(sorted.size());

  // A value that many rows share is not rare, though no other be less likely.
  double least = categorical ? usual : -HUGE_VAL;
  for (const double share : {0.5, 0.1, 0.02}) {
    if (share < 0.5 && share * count < 4) break;
    least = std::max(least, sorted_quantile(sorted, 1 - share) + std::log(share / rare_share) / 5);
  }
  for (std::vector<double>& side : sides) {
    sort_values(side);
    std::reverse(side.begin(), side.end());
  }
  return {side_rarity(sides[0], count, least), side_rarity(sides[1], count, least)};
}

}  // namespace odx
