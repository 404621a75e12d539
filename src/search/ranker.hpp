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

  // Starts to load the candidates of a query that will soon be ranked.
  void prefetch(Candidates candidates) const;
  // Valid until the next call.
  Neighbourhood rank(const double* query, const Exclusion& exclusion, Candidates candidates);

 private:
  size_t measure(const double* query, const Exclusion& exclusion, Candidates candidates);
  void order_by_buckets(size_t count);
  void sort_measured(size_t count);
  size_t sift(const double* query, const Exclusion& exclusion, Candidates candidates);
  size_t count_within_reach(size_t count) const;

  const PointSet& point_set_;
  const Kernels& kernels_;
  const Copies& copies_;
  Reach reach_;
  Array<uint32_t> points_;
  Array<uint32_t> counts_;
  Array<double> distances_;
  Array<int32_t> places_;
  Array<int32_t> buckets_;
  Array<Neighbour> found_;
};

}  // namespace odx::search
