// How far a row is from the core of the table: the neighbour view of auto. The core is a sample
// without its own outlying fifth, so that a cluster of outliers cannot vouch for its members.
#pragma once

#include "base/archive.hpp"
#include "detectors/neighbour_parts.hpp"
#include "detectors/sample.hpp"

namespace odx {

class CoreView {
 public:
  using Use = std::function<void(size_t row, const Finding& finding)>;

  static size_t sample_size(size_t k) { return std::max<size_t>(1500, 20 * k); }

  // `sample` is a canonical sample of the population.
  CoreView(const Population& population, const Positions& sample, Metric metric, size_t k,
           const Context& context);
  CoreView(Reader& reader, const Population& population);
  void save(Writer& writer) const;

  const Space& space() const { return index_->space(); }
  // Works on the calling thread.
  void assess(const Queries& queries, Detail detail, const Use& use) const;
  // Whether queries of these two owners leave the same rows of the core out.
  bool treats_alike(int32_t owner, int32_t other) const;

 private:
  void build(const Population& population, Metric metric);

  size_t k_ = 0;
  SampleFinder rows_;
  Population core_;
  std::vector<int32_t> sorted_owners_;
  std::optional<Index> index_;
};

}  // namespace odx
