#include "cbr/metric/similarity.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/row_slots.hpp"

namespace odx {
namespace {

Duplicates find_duplicates(const Matrix& points, const Positions& classes) {
  Duplicates duplicates{earliest_equal_rows(points), {}, {}, {}};
  duplicates.copies = PositionLists::by_key(points.rows(), duplicates.earliest);
  for (uint32_t i = 0; i < points.rows(); ++i) {
    const size_t copies = duplicates.copies[i].size();
    duplicates.lone_classes.push_back(copies == 1 ? classes[i] : Duplicates::shared);
    if (copies < 2) continue;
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
  const ReferenceRows& reference = precedents_.reference();
  bool are_the_cases =
      queries.values == reference.values && queries.exclusions.size() == queries.size();
  for (uint32_t i = 0; are_the_cases && i < queries.size(); ++i) {
    const Exclusion self = reference.self(i);
    are_the_cases =
        queries.exclusions[i].row == self.row && queries.exclusions[i].patient == self.patient;
  }
  if (are_the_cases) return index(context).search_self(reach, context, visit);
  const auto is_stored = [&](size_t i) {
    const int32_t row = i < queries.exclusions.size() ? queries.exclusions[i].row : -1;
    return row >= 0 && std::memcmp((*queries.values)[i], (*reference.values)[row],
                                   reference.width() * sizeof(double)) == 0;
  };
  Positions stored;
  for (size_t i = 0; i < queries.size() && is_stored(i); ++i)
    stored.push_back(queries.exclusions[i].row);
  const Index& cases = index(context);
  cases.search(stored.size() == queries.size() ? cases.points().take(stored)
                                               : measure_.points(*queries.values, context),
               queries.exclusions, reach, context, visit);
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
