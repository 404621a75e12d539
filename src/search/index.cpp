#include "search/index.hpp"

#include <algorithm>
#include <array>

#include "base/lazy.hpp"
#include "search/copies.hpp"

namespace odx {
namespace {

// Sorts `found` and keeps what is within reach.
void keep_within_reach(const Reach& reach, std::vector<Neighbour>& found) {
  const auto nearer = [](const Neighbour& a, const Neighbour& b) {
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
  };
  double last = reach.radius;
  if (reach.kind != Reach::Kind::radius) {
    const bool by_point = reach.kind == Reach::Kind::points;
    const auto zeros = std::count_if(found.begin(), found.end(),
                                     [](const Neighbour& each) { return each.distance == 0; });
    const size_t head = std::min(found.size(), reach.k + static_cast<size_t>(zeros));
    std::partial_sort(found.begin(), found.begin() + static_cast<ptrdiff_t>(head), found.end(),
                      nearer);
    last = 0;
    for (size_t i = 0, places = 0; i < head && places < reach.k; ++i) {
      last = found[i].distance;
      places += by_point ? static_cast<size_t>(last > 0) : found[i].count;
    }
  }
  found.erase(std::remove_if(found.begin(), found.end(),
                             [&](const Neighbour& each) { return !are_tied(last, each.distance); }),
              found.end());
  std::sort(found.begin(), found.end(), nearer);
}

}  // namespace

struct Index::State {
  Space space;
  Matrix points;
  std::vector<int32_t> owners;
  Lazy<search::Copies> lazy_copies;

  const search::Copies& copies() const {
    return lazy_copies.get([&] { return search::Copies(points, owners); });
  }
};

Index::Index(Space space, Matrix points, std::vector<int32_t> owners)
    : state_(new State{std::move(space), std::move(points), std::move(owners), {}}) {}
Index::Index(Index&&) noexcept = default;
Index& Index::operator=(Index&&) noexcept = default;
Index::~Index() = default;

const Space& Index::space() const { return state_->space; }
const Matrix& Index::points() const { return state_->points; }

void Index::search(const Matrix& queries, const std::vector<Exclusion>& exclusions,
                   const Reach& reach, const Context& context, const Visit& visit) const {
  const search::Copies& copies = state_->copies();
  parallel_for(context, "searching", queries.rows(), 16,
               [&](size_t begin, size_t end, size_t worker) {
                 std::vector<Neighbour> found;
                 for (size_t query = begin; query < end; ++query) {
                   const Exclusion exclusion = exclusions.empty() ? Exclusion{} : exclusions[query];
                   found.clear();
                   for (const uint32_t point : copies.points()) {
                     const uint32_t count = copies.count(point, exclusion);
                     if (count > 0)
                       found.push_back({distance(queries[query], points()[point]), point, count});
                   }
                   keep_within_reach(reach, found);
                   visit(query, {queries[query], found.data(), found.size()}, worker);
                 }
               });
}

void Index::search_self(const Reach& reach, const Context& context, const Visit& visit) const {
  std::vector<Exclusion> exclusions(points().rows());
  for (uint32_t row = 0; row < exclusions.size(); ++row) {
    exclusions[row] = {static_cast<int32_t>(row),
                       state_->owners.empty() ? -1 : state_->owners[row]};
  }
  search(points(), exclusions, reach, context, visit);
}

void Index::members(const Neighbour& neighbour, const Exclusion& exclusion, size_t most,
                    Positions& rows) const {
  const search::Copies& copies = state_->copies();
  size_t wanted = most;
  if (wanted == 0) return;
  copies.each_row(neighbour.row, [&](uint32_t row) {
    if (exclusion.covers(row, copies.owner(row))) return true;
    rows.push_back(row);
    return --wanted > 0;
  });
}

double Index::distance(const double* query, const double* stored) const {
  const bool squared = space().metric == Metric::euclidean;
  double sum = 0;
  bool complete = true;
  for (size_t j = 0; j < space().axes.size(); ++j) {
    if (is_missing(query[j])) {
      complete = false;
      continue;
    }
    const double difference = space().axes[j].difference(query[j], stored[j]);
    sum += squared ? difference * difference : difference;
  }
  return (squared ? std::sqrt(sum) : sum) * (complete ? 1 : space().stretch(query));
}

void Index::attribute(const Neighbourhood& found, const double* shares, const double* weights,
                      double* deviation, double* contribution) const {
  const bool squared = space().metric == Metric::euclidean;
  const double stretch = space().stretch(found.query);
  for (size_t j = 0; j < space().axes.size(); ++j) {
    deviation[j] = is_missing(found.query[j]) ? missing_real : 0;
    contribution[j] = 0;
    if (is_missing(found.query[j])) continue;
    for (size_t i = 0; i < found.size; ++i) {
      const double difference =
          space().axes[j].difference(found.query[j], points()[found[i].row][j]);
      deviation[j] += shares[i] * difference;
      if (found[i].distance == 0) continue;
      const double part = difference * stretch;
      contribution[j] += weights[i] * (squared ? part * (part / found[i].distance) : part);
    }
  }
}

}  // namespace odx
