#include "cbr/metric/similarity.hpp"

#include <algorithm>
#include <numeric>

#include "base/row_slots.hpp"
#include "detectors/tie_weights.hpp"

namespace odx {
namespace {

Piles find_piles(const Matrix& points, const Positions& classes) {
  const size_t count = points.rows();
  Piles piles{earliest_equal_rows(points), Positions(count + 1), Positions(count), {}};
  for (const uint32_t earliest : piles.earliest) ++piles.sizes[earliest];

  Positions next(count);
  std::exclusive_scan(piles.sizes.begin(), piles.sizes.end(), next.begin(), 0U);
  Positions outcomes(count);
  for (size_t i = 0; i < count; ++i) outcomes[next[piles.earliest[i]]++] = classes[i];
  for (size_t i = 0; i < count; ++i) {
    const auto end = outcomes.begin() + next[i];
    std::sort(end - piles.sizes[i], end);
    for (auto run = end - piles.sizes[i]; run != end;) {
      const auto run_end = std::upper_bound(run, end, *run);
      piles.tallies.push_back({*run, static_cast<uint32_t>(run_end - run)});
      run = run_end;
    }
    piles.start[i + 1] = piles.tallies.size();
  }
  return piles;
}

}  // namespace

const Index& Similarity::index(const Context& context) const {
  return index_.get([&] {
    const ReferenceRows& reference = precedents_.reference();
    return Index(measure_.space(reference), measure_.points(*reference.values, context),
                 reference.patients);
  });
}

const Piles& Similarity::piles(const Context& context) const {
  return piles_.get([&] { return find_piles(index(context).points(), precedents_.classes()); });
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

const std::vector<ClassCount>& Teller::tell(const Neighbour& neighbour,
                                            const Exclusion& exclusion) {
  const auto first = piles_->tallies.begin();
  tallies_.assign(first + piles_->start[neighbour.row], first + piles_->start[neighbour.row + 1]);
  if (neighbour.count == piles_->sizes[neighbour.row]) return tallies_;
  precedents_->excluded(exclusion, excluded_);
  for (const uint32_t left_out : excluded_) {
    if (piles_->earliest[left_out] != neighbour.row) continue;
    for (ClassCount& tally : tallies_) {
      if (tally.outcome == precedents_->classes()[left_out]) --tally.count;
    }
  }
  return tallies_;
}

}  // namespace odx
