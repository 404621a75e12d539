// The precedents, searchable by a measure.
#pragma once

#include <unordered_map>
#include <vector>

#include "base/lazy.hpp"
#include "cbr/metric/measure.hpp"
#include "cbr/precedents.hpp"

namespace odx {

// The cases of one class among those that a neighbour stands for.
struct ClassCount {
  uint32_t outcome;
  uint32_t count;
};

// Cases at one point, which a search gives as one neighbour. Their outcomes are counted beforehand,
// so that a set of 50,000 copies costs a query no more than one case does.
struct Duplicates {
  Positions earliest;    // by case: the earliest case at its point
  PositionLists copies;  // by such a case
  // By case: its class, or `shared` if it has a copy. Most neighbours need no more than this.
  static constexpr uint16_t shared = UINT16_MAX;
  std::vector<uint16_t> lone_classes;
  std::unordered_map<uint32_t, std::vector<ClassCount>>
      tallies;  // by such a case, if it has copies
};

// Somebody else's use for the neighbours of each query, so that one search can serve both.
struct Onlooker {
  size_t k = 0;  // it sees at least so many
  Visit visit;
};

class Similarity {
 public:
  // Keeps a reference to `precedents`.
  Similarity(const Precedents& precedents, CaseMeasure measure)
      : precedents_(precedents), measure_(std::move(measure)) {}

  const Precedents& precedents() const { return precedents_; }
  const CaseMeasure& measure() const { return measure_; }
  const Index& index(const Context& context) const;
  const Duplicates& duplicates(const Context& context) const;

  // The exclusions of `queries` count in cases.
  void search(const Queries& queries, const Reach& reach, const Context& context,
              const Visit& visit) const;

 private:
  const Precedents& precedents_;
  CaseMeasure measure_;
  Lazy<Index> index_;
  Lazy<Duplicates> duplicates_;
};

// Counts the outcomes behind neighbours. For one thread.
class OutcomeCounter {
 public:
  OutcomeCounter(const Similarity& similarity, const Context& context)
      : precedents_(&similarity.precedents()), duplicates_(&similarity.duplicates(context)) {}

  const Duplicates& duplicates() const { return *duplicates_; }
  // Valid until the next call. A count may be 0.
  const std::vector<ClassCount>& count(const Neighbour& neighbour, const Exclusion& exclusion);

 private:
  const Precedents* precedents_;
  const Duplicates* duplicates_;
  std::vector<ClassCount> tallies_;
  Positions excluded_;
};

}  // namespace odx
