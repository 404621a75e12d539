// How far a row is from the core of the table: the neighbour view of auto. The core is a sample
// without its own outlying fifth, so that a cluster of outliers cannot vouch for its members.
#pragma once

#include "dataset/sample.hpp"
#include "detectors/neighbour_parts.hpp"
#include "format/archive.hpp"

namespace odx {

class CoreView {
 public:
  using Use = std::function<void(size_t row, const Finding& finding)>;

  static size_t sample_size(size_t k) { return std::max<size_t>(1500, 20 * k); }

  // `sample` is a canonical sample of the reference rows.
  CoreView(const ReferenceRows& reference, const Positions& sample, Metric metric, size_t k,
           const Context& context);
  CoreView(Reader& reader, const ReferenceRows& reference);
  void save(Writer& writer) const;

  const Space& space() const { return index_->space(); }
  // Works on the calling thread.
  void assess(const Queries& queries, Detail detail, const Use& use) const;
  // Whether queries of these two patients leave the same rows of the core out.
  bool treats_alike(int32_t patient, int32_t other) const;

 private:
  void build(const ReferenceRows& reference, Metric metric);

  size_t k_ = 0;
  SampleFinder rows_;
  ReferenceRows core_;
  std::vector<int32_t> sorted_patients_;
  std::optional<Index> index_;
};

}  // namespace odx
