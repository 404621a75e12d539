// The step that every back end shares: it measures the candidates in double precision, sorts them
// and cuts the list at the reach.
#pragma once

#include <utility>
#include <vector>

#include "search/copies.hpp"
#include "search/kernels.hpp"

namespace odx::search {

// Distinct points in any order, among which are all of a query's neighbours.
struct Candidates {
  const uint32_t* points;
  size_t count;
};

class Ranker {
 public:
  Ranker(const PointSet& point_set, const Kernels& kernels, const Copies& copies,
         const Reach& reach)
      : point_set_(point_set), kernels_(kernels), copies_(copies), reach_(reach) {}

  // Valid until the next call of any method. No query may be waiting.
  Neighbourhood rank(const double* query, const Exclusion& exclusion, Candidates candidates);

  // Queries are quicker when they take each step together: the cache misses of one then overlap
  // with those of the next, and nothing is read back just after it was written.
  bool are_few(Candidates candidates) const { return candidates.count / 4 <= reach_.k + 16; }
  // Of a query with few candidates. Returns whether there is room for more.
  bool enqueue(const double* query, const Exclusion& exclusion, Candidates candidates);
  // Ranks those that wait, and gives their neighbourhoods in their order.
  const std::vector<Neighbourhood>& rank_queue();

 private:
  struct Waiting {
    const double* query;
    size_t first;  // of its candidates in the arrays
    size_t count;
    bool is_ordered;
  };

  size_t admit(const Exclusion& exclusion, Candidates candidates, size_t first);
  bool order(const Waiting& waiting);
  void order_by_buckets(const double* distances, size_t count, int32_t* places);
  size_t sift(const double* query, const Exclusion& exclusion, Candidates candidates);
  size_t count_within_reach(const Neighbour* found, size_t count) const;

  const PointSet& point_set_;
  const Kernels& kernels_;
  const Copies& copies_;
  Reach reach_;
  std::vector<Waiting> queue_;
  size_t queued_ = 0;  // candidates, with the room after each query's
  std::vector<Neighbourhood> ranked_;
  Array<uint32_t> points_;
  Array<uint32_t> counts_;
  Array<double> distances_;
  Array<int32_t> places_;
  Array<int32_t> buckets_;
  Array<Neighbour> found_;
};

}  // namespace odx::search
