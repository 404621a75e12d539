#include "search/tile_search.hpp"

#include <algorithm>

namespace odx::search {
namespace {

constexpr float idle_limit = -1;  // below every key
// Sixteen bits serve a query whose neighbours are this many times their rounding error away.
constexpr float slacks_for_narrow = 32;

}  // namespace

TileSearch::TileSearch(const TileTree& tree, const Kernels& kernels, const Reach& reach)
    : tree_(tree),
      frame_(tree.frame()),
      kernels_(kernels),
      kind_(reach.kind),
      // A longer list would save little on a plain scan, and 64 of them take memory.
      longest_list_(std::clamp<size_t>(tree.node(0).size() / 8, 2048, 65536) +
                    4 * std::min(reach.k, tree.node(0).size())),
      tile_(new Tile) {  // NOLINT(modernize-make-unique): that would zero 20 kB for one query
  tile_->fallbacks.resize(frame_.axes());
  tile_->narrow_values.resize(frame_.layout().pairs);
  tile_->narrow_fallbacks.resize(frame_.layout().pairs);
}

void TileSearch::load_leaf(size_t leaf) {
  const uint32_t node = tree_.leaf_nodes()[leaf];
  for (Progress& each : progress_) each.leaf_node = node;
  prepare(tree_.leaf(leaf).values, tree_.node(node).size(), tree_.leaf(leaf).has_gaps);
}

void TileSearch::load_rows(const Matrix& rows, const uint32_t* chosen, size_t count) {
  const size_t axes = frame_.axes();
  embedded_.resize(count * axes);
  columns_.resize(axes);
  frame_.embed(rows, chosen, count, embedded_.data());
  std::array<const float*, tile_width> starts{};
  bool has_gaps = false;
  for (size_t lane = 0; lane < count; ++lane) {
    starts[lane] = &embedded_[lane * axes];
    progress_[lane].leaf_node = tree_.locate(starts[lane]);
    for (size_t j = 0; j < frame_.layout().numeric; ++j) has_gaps |= std::isnan(starts[lane][j]);
  }
  fill_columns(axes, starts.data(), count, columns_.data());
  prepare(columns_.data(), count, has_gaps);
}

void TileSearch::prepare(const Column* values, size_t count, bool has_gaps) {
  const Layout& layout = frame_.layout();
  Tile& tile = *tile_;
  tile.count = count;
  tile.values = values;
  tile.has_gaps = has_gaps;
  tile.narrow = aimed_ = abandoned_ = 0;
  tile.limits.fill(idle_limit);
  tile.done.fill(-1);
  if (tile.needs_fallbacks(layout)) kernels_.find_fallbacks(layout, values, tile.fallbacks.data());
  Column norms;
  fitting_ = kernels_.size_up(layout, values, norms);
  for (size_t lane = 0; lane < count; ++lane) progress_[lane].slack = frame_.slack(norms[lane]);
}

void TileSearch::aim(size_t lane, size_t wanted, int32_t patient) {
  start(lane, std::min(wanted, tree_.node(0).size() + 1), Frame::no_limit, patient);
}

void TileSearch::aim_within(size_t lane, double radius, int32_t patient) {
  start(lane, 1, frame_.to_filter(std::max(radius, 0.0)), patient);
}

void TileSearch::start(size_t lane, size_t wanted, float distance, int32_t patient) {
  progress_[lane].wanted = wanted;
  progress_[lane].distance = distance;
  tile_->limits[lane] = frame_.limit(distance, progress_[lane].slack);
  tile_->lists[lane].size = 0;
  tile_->lists[lane].patient = patient;
  aimed_ |= lane_bit(lane);
  make_room(lane, 2 * wanted);
}

void TileSearch::make_room(size_t lane, size_t due) {
  Shortlist& list = tile_->lists[lane];
  list.due = due;
  const size_t room = due + tile_width + widest_vector;
  if (list.keys.size() >= room) return;
  list.keys.resize(room + room / 2);
  list.points.resize(room + room / 2);
}

void TileSearch::run() {
  if (kind_ != Reach::Kind::radius) seed();
  if (frame_.layout().pairs > 0) choose_narrow();
  walk(0, aimed_ & ~abandoned_);
  Lanes loose = 0;  // Ranking a few candidates more costs less than tightening.
  each_lane(aimed_ & ~abandoned_, [&](size_t lane) {
    const size_t wanted = progress_[lane].wanted;
    loose |= static_cast<Lanes>(tile_->lists[lane].size > wanted + wanted / 8) << lane;
  });
  tighten(loose);
}

// Gives each query a first limit, from the least node round it that can supply one.
void TileSearch::seed() {
  std::array<uint32_t, tile_width> homes{};
  each_lane(aimed_, [&](size_t lane) {
    uint32_t home = progress_[lane].leaf_node;
    const size_t enough = 2 * progress_[lane].wanted;
    while (home != 0 && tree_.node(home).size() < enough) home = tree_.node(home).parent;
    homes[lane] = home;
  });
  for (Lanes left = aimed_; left != 0;) {
    const uint32_t home = homes[lowest_lane(left)];
    Lanes together = 0;
    each_lane(left,
              [&](size_t lane) { together |= static_cast<Lanes>(homes[lane] == home) << lane; });
    walk(home, together);
    left &= ~together;
  }
  Lanes unbounded = 0;
  each_lane(aimed_, [&](size_t lane) {
    tile_->done[lane] = static_cast<int32_t>(homes[lane]);
    unbounded |= static_cast<Lanes>(tile_->limits[lane] == Frame::no_limit) << lane;
  });
  tighten(unbounded);
}

void TileSearch::choose_narrow() {
  const Layout& layout = frame_.layout();
  Tile& tile = *tile_;
  each_lane(aimed_ & fitting_ & ~abandoned_, [&](size_t lane) {
    Progress& progress = progress_[lane];
    if (progress.distance < slacks_for_narrow * frame_.narrow_slack()) return;
    progress.slack += frame_.narrow_slack();
    tile.limits[lane] = frame_.limit(progress.distance, progress.slack);
    tile.narrow |= lane_bit(lane);
  });
  if (tile.narrow == 0) return;
  kernels_.narrow(layout, tile.values, 1, tile.narrow_values.data());
  if (!tile.needs_fallbacks(layout)) return;
  kernels_.narrow(layout, tile.fallbacks.data(), 1 / layout.step, tile.narrow_fallbacks.data());
}

void TileSearch::walk(uint32_t from, Lanes queries) {
  const Layout& layout = frame_.layout();
  if (queries != 0) stack_.emplace_back(from, queries);
  while (!stack_.empty()) {
    auto number = stack_.back().first;
    auto lanes = stack_.back().second;
    stack_.pop_back();
    for (;;) {
      lanes = kernels_.reach_box(layout, *tile_, tree_.box(number), lanes);
      // A patient's rows are near each other, and a query would go through them all in vain.
      if (const int32_t patient = tree_.sole_patient(number); patient >= 0) {
        each_lane(lanes, [&](size_t lane) {
          if (tile_->lists[lane].patient == patient) lanes &= ~lane_bit(lane);
        });
      }
      if (lanes == 0) break;
      const Node& node = tree_.node(number);
      if (node.is_leaf()) {
        tighten(kernels_.scan_leaf(layout, *tile_, tree_.leaf(node.leaf), lanes));
        break;
      }
      const bool above = node.is_above(tile_->values[node.axis][lowest_lane(lanes)]);
      stack_.emplace_back(above ? number + 1 : node.upper, lanes);
      number = above ? node.upper : number + 1;
    }
  }
}

// How many listed points may be at a true distance of 0.
size_t TileSearch::count_zeros(size_t lane) const {
  const Shortlist& list = tile_->lists[lane];
  const float limit = frame_.limit(0, progress_[lane].slack);
  size_t zeros = 0;
  for (size_t i = 0; i < list.size; ++i) zeros += list.keys[i] <= limit ? 1 : 0;
  return zeros;
}

// In two passes, so that the CPU overlaps the long chains of one query with those of the next.
void TileSearch::tighten(Lanes queries) {
  Tile& tile = *tile_;
  each_lane(kind_ == Reach::Kind::radius ? 0 : queries, [&](size_t lane) {
    Progress& progress = progress_[lane];
    const size_t wanted = progress.wanted + (kind_ == Reach::Kind::points ? count_zeros(lane) : 0);
    const float key = kernels_.bound_keys(tile.lists[lane], wanted);
    progress.distance = std::min(progress.distance, frame_.distance_of(key));
    tile.limits[lane] = frame_.limit(progress.distance, progress.slack);
  });
  each_lane(queries, [&](size_t lane) {
    Shortlist& list = tile.lists[lane];
    kernels_.drop_keys_above(list, tile.limits[lane]);
    if (list.size <= longest_list_) {
      make_room(lane, list.size + list.size / 2 + 6);
    } else {
      abandoned_ |= lane_bit(lane);
      tile.limits[lane] = idle_limit;
    }
  });
}

}  // namespace odx::search
