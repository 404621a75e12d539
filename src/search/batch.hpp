// Answers many queries through a tile tree: groups them into tiles, and shares those among workers.
#pragma once

#include "search/ranker.hpp"
#include "search/tile_tree.hpp"

namespace odx::search {

// What one call of a search works with.
struct Job {
  const PointSet& point_set;
  const Kernels& kernels;
  const Copies& copies;
  const Reach& reach;
  const Context& context;
  const Visit& visit;

  Ranker ranker() const { return {point_set, kernels, copies, reach}; }
  Candidates all_points() const { return {copies.points().data(), copies.points().size()}; }
};

using ExclusionOf = std::function<Exclusion(uint32_t query)>;

// Answers the chosen queries, all of which the tree's frame takes.
void search_tiles(const Job& job, const TileTree& tree, const Matrix& queries,
                  const Positions& chosen, const ExclusionOf& exclusion_of);

// Answers for every stored row.
void search_own_tiles(const Job& job, const TileTree& tree);

}  // namespace odx::search
