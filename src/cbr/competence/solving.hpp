// Which case solves which, after Smyth and Keane (1995).
#pragma once

#include <optional>
#include <vector>

#include "cbr/metric/grid.hpp"
#include "cbr/metric/similarity.hpp"

namespace odx {

// In the order in which cases are pruned.
enum class CaseKind : uint8_t { auxiliary, support, spanning, pivotal };

// Copies of a case with one outcome are one node, so that they cost no pairs. Every node is in both
// its own lists.
struct Solving {
  Positions node_of;  // by case
  Positions sizes;    // by node: its cases
  // By node: the distance to the nearest case of another outcome, or infinity if that is beyond the
  // radius. At 0, not even a copy solves a case.
  std::vector<double> margins;
  PositionLists solvers;  // by node: reachability
  PositionLists solved;   // by node: coverage

  static Solving of(const Similarity& similarity, double radius, const Context& context);

  // The cases in one of the node's lists.
  size_t count(size_t node, const PositionLists& lists) const;
  // With only `alive` cases of each node left to solve the cases that there were.
  CaseKind kind(size_t node, const Positions& alive) const;
};

// The radii that stand in when none is given.
struct Radii {
  double isolating;  // within which 99% of the cases have more than k others
  double solving;    // the same, or less where so many pairs of cases would be slow to list
};
Radii choose_radii(const Similarity& similarity, const Grid& grid, size_t k,
                   const Context& context);

// By case: whether at most k other cases lie within the radius.
std::vector<uint8_t> find_isolated(const Similarity& similarity, size_t k, double radius,
                                   const Context& context);

// The cases to keep, ascending.
Positions prune_cases(const Precedents& precedents, const Solving& solving, const Grid& grid,
                      size_t size, const Context& context);

}  // namespace odx
