#include "search/ranker.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace odx::search {
namespace {

constexpr auto comes_before = [](const Neighbour& a, const Neighbour& b) {
  return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
};

template <class Element>
void grow_to(Array<Element>& array, size_t size) {
  if (array.size() < size) array.resize(2 * size);
}

// Sorts a list that is nearly in order, unless it turns out not to be.
void finish_sorting(Neighbour* list, size_t count) {
  size_t moves = 0;
  for (size_t i = 1; i < count; ++i) {
    if (list[i - 1].distance < list[i].distance) continue;
    const Neighbour moved = list[i];
    size_t place = i;
    for (; place > 0 && comes_before(moved, list[place - 1]); --place)
      list[place] = list[place - 1];
    list[place] = moved;
    moves += i - place;
    if (moves > 16 * count) return std::sort(list, list + count, comes_before);
  }
}

}  // namespace

void Ranker::prefetch(Candidates candidates) const {
  constexpr size_t cells_a_line = 8;
  constexpr size_t cells_that_stay_cached = 1U << 20U;
  const Matrix& rows = *point_set_.rows;
  const size_t axes = rows.columns();
  if (rows.rows() * axes < cells_that_stay_cached) return;
  const size_t fetched = std::min(axes, 4 * cells_a_line);
  for (size_t i = 0; i < std::min(candidates.count, tile_width); ++i) {
    const double* row = rows[candidates.points[i]];
    for (size_t j = 0; j < fetched; j += cells_a_line) __builtin_prefetch(row + j);
    __builtin_prefetch(row + fetched - 1);
  }
}

Neighbourhood Ranker::rank(const double* query, const Exclusion& exclusion, Candidates candidates) {
  size_t count = 0;
  if (candidates.count / 4 <= reach_.k + 16) {
    count = measure(query, exclusion, candidates);
    sort_measured(count);
  } else {
    count = sift(query, exclusion, candidates);
    std::sort(found_.data(), found_.data() + count, comes_before);
  }
  return {query, found_.data(), count_within_reach(count)};
}

// Fills points_, counts_ and distances_ with the candidates that the query may meet.
size_t Ranker::measure(const double* query, const Exclusion& exclusion, Candidates candidates) {
  const size_t room = candidates.count + widest_vector;
  grow_to(points_, room);
  grow_to(counts_, room);
  grow_to(distances_, room);
  const size_t count =
      copies_.admit(candidates.points, candidates.count, exclusion, points_.data(), counts_.data());
  std::fill_n(&points_[count], widest_vector, 0);
  kernels_.measure(point_set_, query, points_.data(), count, distances_.data());
  return count;
}

// Fills places_ in a rough order, in linear time.
void Ranker::order_by_buckets(size_t count) {
  const double* distances = distances_.data();
  double farthest = 0;
  for (size_t i = 0; i < count; ++i) farthest = std::max(farthest, distances[i]);
  // Most distances are close to the farthest, so the buckets are finer there.
  const auto top = static_cast<double>(2 * count);
  const double per_farthest = 1 / farthest;
  buckets_.assign(2 * count + 2, 0);
  for (size_t i = 0; i < count; ++i) {
    const double share = distances[i] * per_farthest;
    places_[i] = static_cast<int32_t>(std::min(top, share * share * top));
    ++buckets_[places_[i] + 1];
  }
  std::partial_sum(buckets_.begin(), buckets_.end(), buckets_.begin());
  for (size_t i = 0; i < count; ++i) places_[i] = ++buckets_[places_[i]];
}

void Ranker::sort_measured(size_t count) {
  grow_to(places_, count + widest_vector);
  grow_to(found_, count);
  bool exact = false;
  if (count <= kernels_.most_ordered) {
    exact = kernels_.order(distances_.data(), points_.data(), count, places_.data());
  } else {
    order_by_buckets(count);
  }
  Neighbour* found = found_.data();
  for (size_t i = 0; i < count; ++i)
    found[places_[i] - 1] = {distances_[i], points_[i], counts_[i]};
  if (!exact) finish_sorting(found, count);
}

// Leaves in found_, unsorted, the few of many candidates that may be within reach.
size_t Ranker::sift(const double* query, const Exclusion& exclusion, Candidates candidates) {
  constexpr size_t block = 256;
  const bool by_radius = reach_.kind == Reach::Kind::radius;
  double last = by_radius ? reach_.radius : std::numeric_limits<double>::infinity();
  size_t kept = 0;
  size_t due = 0;
  for (size_t first = 0; first < candidates.count; first += block) {
    const size_t count = measure(
        query, exclusion, {candidates.points + first, std::min(block, candidates.count - first)});
    grow_to(found_, kept + count);
    Neighbour* found = found_.data();
    for (size_t i = 0; i < count; ++i) {
      if (is_in_reach(distances_[i], last)) found[kept++] = {distances_[i], points_[i], counts_[i]};
    }
    if (by_radius || (kept < due && first + block < candidates.count)) continue;
    const auto is_zero = [](const Neighbour& each) { return each.distance == 0; };
    const size_t zeros =
        reach_.kind == Reach::Kind::points ? std::count_if(found, found + kept, is_zero) : 0;
    if (kept - zeros > reach_.k) {
      Neighbour* kth = found + zeros + std::max<size_t>(reach_.k, 1) - 1;
      std::nth_element(found, kth, found + kept, comes_before);
      last = kth->distance;
      const auto is_out = [&](const Neighbour& each) { return !is_in_reach(each.distance, last); };
      kept = static_cast<size_t>(std::remove_if(kth, found + kept, is_out) - found);
    }
    due = 2 * kept;
  }
  return kept;
}

size_t Ranker::count_within_reach(size_t count) const {
  const Neighbour* found = found_.data();
  size_t size = 0;
  double last = reach_.radius;
  if (reach_.kind != Reach::Kind::radius) {
    const bool by_rows = reach_.kind == Reach::Kind::rows;
    for (size_t places = 0; size < count && places < reach_.k; ++size) {
      places += by_rows ? found[size].count : static_cast<size_t>(found[size].distance > 0);
    }
    last = size > 0 ? found[size - 1].distance : 0;
  }
  while (size < count && is_in_reach(found[size].distance, last)) ++size;
  return size;
}

}  // namespace odx::search
