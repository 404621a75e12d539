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

// Both ends of each row, between which the processor looks ahead by itself.
void prefetch(const Matrix& rows, Candidates candidates) {
  constexpr size_t cells_that_stay_cached = size_t{1} << 16U;
  const size_t axes = rows.columns();
  if (rows.rows() * axes < cells_that_stay_cached) return;
  for (size_t i = 0; i < candidates.count; ++i) {
    const double* row = rows[candidates.points[i]];
    __builtin_prefetch(row);
    __builtin_prefetch(row + axes - 1);
  }
}

}  // namespace

Neighbourhood Ranker::rank(const double* query, const Exclusion& exclusion, Candidates candidates) {
  if (are_few(candidates)) {
    enqueue(query, exclusion, candidates);
    return rank_queue().front();
  }
  const size_t count = sift(query, exclusion, candidates);
  std::sort(found_.data(), found_.data() + count, comes_before);
  return {query, found_.data(), count_within_reach(found_.data(), count)};
}

bool Ranker::enqueue(const double* query, const Exclusion& exclusion, Candidates candidates) {
  const size_t count = admit(exclusion, candidates, queued_);
  prefetch(*point_set_.rows, candidates);
  Waiting& waiting = queue_.emplace_back();
  waiting.query = query;
  waiting.first = queued_;
  waiting.count = count;
  queued_ += (count / widest_vector + 1) * widest_vector;
  // The candidates' rows should still be in the cache when the neighbourhoods are used.
  constexpr size_t most_cells = 8192;
  return queued_ * (point_set_.rows->columns() + exact_lanes) < most_cells;
}

const std::vector<Neighbourhood>& Ranker::rank_queue() {
  grow_to(places_, queued_);
  grow_to(found_, queued_);
  for (const Waiting& each : queue_) {
    kernels_.measure(point_set_, each.query, &points_[each.first], each.count,
                     &distances_[each.first]);
  }
  for (Waiting& each : queue_) each.is_ordered = order(each);
  ranked_.resize(queue_.size());
  for (const Waiting& each : queue_) {
    Neighbour* found = &found_[each.first];
    const double* distances = &distances_[each.first];
    const uint32_t* points = &points_[each.first];
    const uint32_t* counts = &counts_[each.first];
    const int32_t* places = &places_[each.first];
    for (size_t i = 0, count = each.count; i < count; ++i)
      found[places[i] - 1] = {distances[i], points[i], counts[i]};
  }
  for (size_t i = 0; i < queue_.size(); ++i) {
    const Waiting& each = queue_[i];
    Neighbour* found = &found_[each.first];
    if (!each.is_ordered) finish_sorting(found, each.count);
    ranked_[i] = {each.query, found, count_within_reach(found, each.count)};
  }
  queue_.clear();
  queued_ = 0;
  return ranked_;
}

// Fills points_ and counts_, from `first` on, with the candidates that the query may meet.
size_t Ranker::admit(const Exclusion& exclusion, Candidates candidates, size_t first) {
  const size_t room = first + candidates.count + widest_vector;
  if (distances_.size() < room) {
    points_.resize(2 * room);
    counts_.resize(2 * room);
    distances_.resize(2 * room);
  }
  const size_t count = copies_.admit(candidates.points, candidates.count, exclusion,
                                     &points_[first], &counts_[first]);
  std::fill_n(&points_[first + count], widest_vector, 0);
  return count;
}

// Fills places_, and returns whether the order is exact.
bool Ranker::order(const Waiting& waiting) {
  const double* distances = &distances_[waiting.first];
  int32_t* places = &places_[waiting.first];
  if (waiting.count <= kernels_.most_ordered)
    return kernels_.order(distances, &points_[waiting.first], waiting.count, places);
  order_by_buckets(distances, waiting.count, places);
  return false;
}

// A rough order, in linear time.
void Ranker::order_by_buckets(const double* distances, size_t count, int32_t* places) {
  double farthest = 0;
  for (size_t i = 0; i < count; ++i) farthest = std::max(farthest, distances[i]);
  // Most distances are close to the farthest, so the buckets are finer there.
  const auto top = static_cast<double>(2 * count);
  const double per_farthest = 1 / farthest;
  buckets_.assign(2 * count + 2, 0);
  for (size_t i = 0; i < count; ++i) {
    const double share = distances[i] * per_farthest;
    places[i] = static_cast<int32_t>(std::min(top, share * share * top));
    ++buckets_[places[i] + 1];
  }
  std::partial_sum(buckets_.begin(), buckets_.end(), buckets_.begin());
  for (size_t i = 0; i < count; ++i) places[i] = ++buckets_[places[i]];
}

// Leaves in found_, unsorted, the few of many candidates that may be within reach.
size_t Ranker::sift(const double* query, const Exclusion& exclusion, Candidates candidates) {
  constexpr size_t block = 256;
  const bool by_radius = reach_.kind == Reach::Kind::radius;
  double last = by_radius ? reach_.radius : std::numeric_limits<double>::infinity();
  size_t kept = 0;
  size_t due = 0;
  for (size_t first = 0; first < candidates.count; first += block) {
    const size_t count =
        admit(exclusion, {candidates.points + first, std::min(block, candidates.count - first)}, 0);
    kernels_.measure(point_set_, query, points_.data(), count, distances_.data());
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

size_t Ranker::count_within_reach(const Neighbour* found, size_t count) const {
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
