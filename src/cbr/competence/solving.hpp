// Which case solves which, after Smyth and Keane (1995).
#pragma once

#include <atomic>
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
  PositionLists solvers;  // by node: reachability, the nearest first
  PositionLists solved;   // by node: coverage, ascending
  // Every node, in some order in which near ones mostly follow each other, as their lists then stay
  // in the cache. No result may depend on it.
  Positions tour;

  static Solving of(const Similarity& similarity, double radius, const Context& context);

  // The cases in one of the node's lists.
  size_t count(size_t node, const PositionLists& lists) const;
  // With only `alive` cases of each node left to solve the cases that there were.
  CaseKind kind(size_t node, const Positions& alive) const;
};

// Finds who solves whom. A search that is made anyway settles most cases, since their solvers end
// at the first case of another outcome.
class SolvingSearch {
 public:
  SolvingSearch(const Similarity& similarity, double radius, const Context& context);
  // The nearest cases of a case that left out its own patient. May be called from any worker.
  void offer(size_t of_case, const Neighbourhood& found, size_t worker);
  // Searches for the cases that are not settled yet.
  Solving finish() &&;

 private:
  // Where the solvers of a node lie, in the list of the worker that found them.
  struct Span {
    uint32_t worker = UINT32_MAX;
    uint32_t first = 0;
    uint32_t size = 0;
  };
  struct alignas(128) Worker {
    Positions nodes;
    Positions solvers;
  };
  void settle(uint32_t node, uint32_t own, const Neighbourhood& found, bool is_complete,
              size_t worker);

  const Similarity& similarity_;
  const Duplicates& duplicates_;
  const Context& context_;
  double radius_;
  Solving solving_;
  std::vector<int32_t> patients_;  // by case: whose other visits it leaves out, or -1
  Positions firsts_;               // by node: its earliest case
  PositionLists nodes_at_;         // by the earliest case of a point
  std::vector<Span> spans_;        // by node
  std::vector<Worker> workers_;
  std::atomic<size_t> pairs_{0};
};

// The radii that stand in when none is given.
struct Radii {
  double isolating;  // within which 99% of the cases have more than k others
  double solving;    // the same, or less where so many pairs of cases would be slow to list
};
Radii choose_radii(const Similarity& similarity, const Positions& sample, size_t k,
                   const Context& context);

// The distance of the k-th nearest row, or infinity.
double kth_distance(const Neighbourhood& found, size_t k);

// The cases to keep, ascending.
Positions prune_cases(const Precedents& precedents, const Solving& solving, const Grid& grid,
                      size_t size, const Context& context);

}  // namespace odx
