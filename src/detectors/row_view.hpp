// How far a row is from the core of the table: the row view of auto. The core is a sample without
// its own outlying fifth, so that a cluster of outliers cannot vouch for its members.
#pragma once

#include "dataset/sample.hpp"
#include "detectors/neighbour_parts.hpp"
#include "detectors/rank_scale.hpp"

namespace odx {

class RowView {
 public:
  using Use = std::function<void(size_t row, const Finding& finding)>;

  // The cost of a row grows with this.
  static size_t sample_size(size_t k) { return std::max<size_t>(640, 20 * k); }

  RowView(const ReferenceRows& reference, const Positions& sample, Metric metric, size_t k,
          const Context& context);
  RowView(Reader& reader, const ReferenceRows& reference);
  void save(Writer& writer) const;

  Metric metric() const { return index_->space().metric; }
  // Works on the calling thread. A deviation is in standard deviations.
  void assess(const Queries& queries, Detail detail, const Use& use) const;
  // Whether queries of these two patients leave the same rows of the core out.
  bool treats_alike(int32_t patient, int32_t other) const;

 private:
  Matrix points_of(const Matrix& values) const;
  Space space(Metric metric) const;
  Positions find_core(const ReferenceRows& reference, Positions sample, Metric metric,
                      const Context& context);
  void build(Metric metric);

  size_t k_ = 0;
  std::vector<RankScale> scales_;  // by feature
  std::optional<SampleFinder> rows_;
  ReferenceRows core_;
  std::vector<int32_t> sorted_patients_;
  std::optional<Index> index_;
};

}  // namespace odx
