#include "cbr/metric/similarity.hpp"

#include <algorithm>
#include <numeric>

#include "base/row_slots.hpp"
#include "detectors/tie_weights.hpp"

namespace odx {
namespace {

Duplicates find_duplicates(const Matrix& points, const Positions& classes) {
  const size_t count = points.rows();
  Duplicates duplicates{earliest_equal_rows(points), Positions(count + 1), Positions(count), {}};
  for (const uint32_t earliest : duplicates.earliest) ++duplicates.sizes[earliest];

  Positions next(count);
  std::exclusive_scan(duplicates.sizes.begin(), duplicates.sizes.end(), next.begin(), 0U);
  Positions outcomes(count);
  for (size_t i = 0; i < count; ++i) outcomes[next[duplicates.earliest[i]]++] = classes[i];
  for (size_t i = 0; i < count; ++i) {
    const auto end = outcomes.begin() + next[i];
    std::sort(end - duplicates.sizes[i], end);
    for (auto run = end - duplicates.sizes[i]; run != end;) {
      const auto run_end = std::upper_bound(run, end, *run);
      duplicates.tallies.push_back({*run, static_cast<uint32_t>(run_end - run)});
      run = run_end;
    }
    duplicates.start[i + 1] = duplicates.tallies.size();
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

std::vector<std::vector<Neighbour>> Similarity::nearest(const Queries& queries, size_t k,
                                                        const Context& context) const {
  std::vector<std::vector<Neighbour>> lists(queries.size());
  const Index& cases = index(context);
  search(queries, {Reach::Kind::rows, k}, context,
         [&](size_t query, const Neighbourhood& found, size_t) {
           lists[query] = list_rows(cases, found, queries.exclusions[query], k);
         });
  return lists;
}

const std::vector<ClassCount>& OutcomeCounter::count(const Neighbour& neighbour,
                                                     const Exclusion& exclusion) {
  const auto first = duplicates_->tallies.begin();
  tallies_.assign(first + duplicates_->start[neighbour.row],
                  first + duplicates_->start[neighbour.row + 1]);
  if (neighbour.count == duplicates_->sizes[neighbour.row]) return tallies_;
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
