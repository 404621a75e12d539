#include "cbr/metric/similarity.hpp"

#include <algorithm>
#include <map>

#include "base/row_slots.hpp"

namespace odx {
namespace {

Duplicates find_duplicates(const Matrix& points, const Positions& classes) {
  Duplicates duplicates{earliest_equal_rows(points), {}, {}};
  duplicates.copies = PositionLists::by_key(points.rows(), duplicates.earliest);
  for (uint32_t i = 0; i < points.rows(); ++i) {
    if (duplicates.copies[i].size() < 2) continue;
    std::map<uint32_t, uint32_t> counts;
    for (const uint32_t copy : duplicates.copies[i]) ++counts[classes[copy]];
    for (const auto& [outcome, count] : counts) duplicates.tallies[i].push_back({outcome, count});
  }
  return duplicates;
}

}  // namespace

const Index& Similarity::index(const Context& context) const {
  return index_.get([&] {
    const ReferenceRows& reference = precedents_.reference();
    return Index(measure_.space(reference), measure_.points(*reference.values, context),
                 reference.patients);
  });
}

const Duplicates& Similarity::duplicates(const Context& context) const {
  return duplicates_.get(
      [&] { return find_duplicates(index(context).points(), precedents_.classes()); });
}

void Similarity::search(const Queries& queries, const Reach& reach, const Context& context,
                        const Visit& visit) const {
  index(context).search(measure_.points(*queries.values, context), queries.exclusions, reach,
                        context, visit);
}

const std::vector<ClassCount>& OutcomeCounter::count(const Neighbour& neighbour,
                                                     const Exclusion& exclusion) {
  const size_t copies = duplicates_->copies[neighbour.row].size();
  if (copies == 1) return tallies_ = {{precedents_->classes()[neighbour.row], 1}};
  tallies_ = duplicates_->tallies.at(neighbour.row);
  if (neighbour.count == copies) return tallies_;
  precedents_->excluded(exclusion, excluded_);
  for (const uint32_t left_out : excluded_) {
    if (duplicates_->earliest[left_out] != neighbour.row) continue;
    for (ClassCount& tally : tallies_) {
      if (tally.outcome == precedents_->classes()[left_out]) --tally.count;
    }
  }
  return tallies_;
}

}  // namespace odx
