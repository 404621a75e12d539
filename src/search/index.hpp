// Exact nearest neighbours among a fixed set of scaled rows.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/context.hpp"
#include "base/matrix.hpp"
#include "search/space.hpp"

namespace odx {

// The stored rows that one query must not meet. -1 leaves out none.
struct Exclusion {
  int32_t row = -1;
  int32_t patient = -1;  // every row of this patient

  bool covers(uint32_t other_row, int32_t other_patient) const {
    return static_cast<int32_t>(other_row) == row || (patient >= 0 && other_patient == patient);
  }
};

// A set of equal stored rows.
struct Neighbour {
  double distance;
  uint32_t row;    // the earliest of them, excluded or not
  uint32_t count;  // how many of them the query may meet; at least 1
};

// Nearest first, then by row. Valid during the visit.
struct Neighbourhood {
  const double* query;
  const Neighbour* first;
  size_t size;

  const Neighbour* begin() const { return first; }
  const Neighbour* end() const { return first + size; }
  const Neighbour& operator[](size_t i) const { return first[i]; }
};

// How far a search goes. It returns everything that is tied with the last place too, and fewer
// neighbours, or none, only if there are no more.
struct Reach {
  enum class Kind : uint8_t {
    rows,    // the k nearest rows
    points,  // the k nearest distinct points at a distance above 0, and those at 0
    radius   // everything within `radius`, or tied with it
  };
  Kind kind = Kind::rows;
  size_t k = 1;
  double radius = 0;
};

// Called once for each query, in any order and from any worker (see parallel_for; `worker` is below
// worker_count(context, number of queries)).
using Visit = std::function<void(size_t query, const Neighbourhood& found, size_t worker)>;

// Immutable and cheap to construct: it builds what a search needs when that first pays. A query's
// neighbours and their distances have the same bits whatever the batch, threads, back end and
// instruction set.
class Index {
 public:
  // `patients` is empty, or has for each row a number that its rows share, or -1.
  Index(Space space, Matrix points, std::vector<int32_t> patients);
  Index(Space space, std::shared_ptr<const Matrix> points, std::vector<int32_t> patients);
  Index(Index&&) noexcept;
  Index& operator=(Index&&) noexcept;
  ~Index();

  const Space& space() const;
  const Matrix& points() const;

  // `exclusions` is empty or has one element a query.
  void search(const Matrix& queries, const std::vector<Exclusion>& exclusions, const Reach& reach,
              const Context& context, const Visit& visit) const;
  // Each stored row as a query that leaves out itself and its patient's rows.
  void search_self(const Reach& reach, const Context& context, const Visit& visit) const;

  // Appends the earliest `most` of the rows that `neighbour` stands for.
  void members(const Neighbour& neighbour, const Exclusion& exclusion, size_t most,
               Positions& rows) const;

  // For each axis, with one share and one weight a neighbour:
  //   deviation    = the sum of share * difference
  //   contribution = the sum of weight * the axis's part of the distance,
  // so that the contributions add up to the sum of weight * distance. Where the query is missing,
  // the deviation is missing and the contribution 0.
  void attribute(const Neighbourhood& found, const double* shares, const double* weights,
                 double* deviation, double* contribution) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace odx
