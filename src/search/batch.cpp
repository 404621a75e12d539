#include "search/batch.hpp"

#include <algorithm>
#include <utility>

#include "search/tile_search.hpp"

namespace odx::search {
namespace {

// Aligned so that two workers share no cache line.
struct alignas(128) TileWorker {
  TileWorker(const Job& job, const TileTree& tree)
      : search(tree, job.kernels, job.reach), ranker(job.ranker()) {}

  void aim(const Job& job, size_t lane, const double* query, const Exclusion& exclusion,
           size_t wanted) {
    queries[lane] = query;
    exclusions[lane] = exclusion;
    if (job.reach.kind != Reach::Kind::radius)
      return search.aim(lane, std::max<size_t>(wanted, 1), exclusion.patient);
    search.aim_within(lane, job.reach.radius / job.point_set.space->stretch(query),
                      exclusion.patient);
  }

  // Calls use(lane, its neighbourhood) for each of the lanes, in any order.
  template <class Use>
  void rank(const Job& job, Lanes lanes, const Use& use) {
    Lanes waiting = 0;
    Lanes crowded = 0;
    const auto settle = [&] {
      const Neighbourhood* found = ranker.rank_queue().data();
      each_lane(std::exchange(waiting, 0), [&](size_t lane) { use(lane, *found++); });
    };
    each_lane(lanes, [&](size_t lane) {
      const std::optional<Candidates> candidates = search.candidates(lane);
      if (!candidates || !ranker.are_few(*candidates)) {
        crowded |= lane_bit(lane);
        return;
      }
      waiting |= lane_bit(lane);
      if (!ranker.enqueue(queries[lane], exclusions[lane], *candidates)) settle();
    });
    settle();
    each_lane(crowded, [&](size_t lane) {
      const Candidates candidates = search.candidates(lane).value_or(job.all_points());
      use(lane, ranker.rank(queries[lane], exclusions[lane], candidates));
    });
  }

  std::array<const double*, tile_width> queries{};
  std::array<Exclusion, tile_width> exclusions;
  TileSearch search;
  Ranker ranker;
};

// Calls work(tile, worker's state, worker) for every tile.
template <class Work>
void for_each_tile(const Job& job, const TileTree& tree, size_t tiles, const Work& work) {
  // Neighbouring tiles read the same leaves, so a worker takes several unless each takes long.
  const size_t cells = tree.node(0).size() * tree.frame().axes();
  const size_t grain = std::clamp<size_t>(std::min(tiles / 32, (size_t{1} << 25U) / cells), 1, 16);
  std::vector<std::unique_ptr<TileWorker>> workers(worker_count(job.context, tiles));
  parallel_each(job.context, "searching", tiles, grain, [&](size_t tile, size_t worker) {
    if (!workers[worker]) workers[worker] = std::make_unique<TileWorker>(job, tree);
    work(tile, *workers[worker], worker);
  });
}

// Orders the queries by their leaves, so that those of a tile need much the same points. It does
// so within slabs, to keep the reads and writes of a tile close in memory.
Positions order_by_leaf(const Job& job, const TileTree& tree, const Matrix& queries,
                        const Positions& chosen) {
  if (chosen.size() <= tile_width) return chosen;
  const size_t leaves = tree.leaf_nodes().size();
  const size_t axes = tree.frame().axes();
  Array<uint32_t> leaf_of(chosen.size());
  parallel_for(job.context, "searching", chosen.size(), 8192,
               [&](size_t begin, size_t end, size_t) {
                 Array<float> embedded(tile_width * axes);
                 for (size_t first = begin; first < end; first += tile_width) {
                   const size_t count = std::min(tile_width, end - first);
                   tree.frame().embed(queries, &chosen[first], count, embedded.data());
                   for (size_t i = 0; i < count; ++i)
                     leaf_of[first + i] = tree.node(tree.locate(&embedded[i * axes])).leaf;
                 }
               });
  Positions ordered(chosen.size());
  const size_t slab = std::max<size_t>(4096, 2 * leaves * tile_width);
  parallel_for(job.context, "searching", chosen.size(), slab,
               [&](size_t begin, size_t end, size_t) {
                 const PositionLists by_leaf(leaves, [&](const auto& add) {
                   for (size_t i = begin; i < end; ++i) add(leaf_of[i], chosen[i]);
                 });
                 std::copy(by_leaf.all().begin(), by_leaf.all().end(), &ordered[begin]);
               });
  return ordered;
}

size_t capped_k(const Job& job) { return std::min(job.reach.k, job.point_set.rows->rows()); }

// How many of the nearest points, its own among them, give a stored point's rows their neighbours.
size_t points_wanted(const Job& job, uint32_t point, int32_t patient) {
  const size_t k = capped_k(job);
  if (job.reach.kind != Reach::Kind::rows || patient >= 0) return k;
  return k + 1 - std::min<size_t>(k, job.copies.size(point) - 1);
}

// The rows of a point that have one patient, or none, share one answer.
void search_leaf(const Job& job, const TileTree& tree, size_t number, TileWorker& state,
                 size_t worker) {
  const Matrix& rows = *job.point_set.rows;
  const Leaf& leaf = tree.leaf(number);
  each_lane(leaf.used, [&](size_t lane) {
    const double* row = rows[leaf.points[lane]];
    __builtin_prefetch(row);
    __builtin_prefetch(row + rows.columns() - 1);
    job.copies.prefetch(leaf.points[lane]);
  });
  state.search.load_leaf(number);
  Lanes unshared = 0;
  each_lane(leaf.used, [&](size_t lane) {
    const uint32_t point = leaf.points[lane];
    if (!job.copies.has_one_patient(point)) return;
    const Exclusion own = job.copies.exclusion_of(point);
    unshared |= lane_bit(lane);
    job.copies.prefetch_rows(point);
    state.aim(job, lane, rows[point], own, points_wanted(job, point, own.patient));
  });
  state.search.run();
  state.rank(job, unshared, [&](size_t lane, const Neighbourhood& found) {
    const uint32_t point = leaf.points[lane];
    job.visit(point, found, worker);
    for (uint32_t i = 1; i < job.copies.size(point); ++i)
      job.visit(job.copies.row(point, i), found, worker);
  });
}

}  // namespace

void search_tiles(const Job& job, const TileTree& tree, const Matrix& queries,
                  const Positions& chosen, const ExclusionOf& exclusion_of) {
  const Positions ordered = order_by_leaf(job, tree, queries, chosen);
  const size_t tiles = (ordered.size() + tile_width - 1) / tile_width;
  for_each_tile(job, tree, tiles, [&](size_t tile, TileWorker& state, size_t worker) {
    const uint32_t* members = &ordered[tile * tile_width];
    const size_t count = std::min(tile_width, ordered.size() - tile * tile_width);
    state.search.load_rows(queries, members, count);
    for (size_t lane = 0; lane < count; ++lane) {
      const Exclusion exclusion = exclusion_of(members[lane]);
      const size_t wanted = capped_k(job) + (exclusion.row >= 0 ? 1 : 0);
      state.aim(job, lane, queries[members[lane]], exclusion, wanted);
    }
    state.search.run();
    state.rank(job, first_lanes(count), [&](size_t lane, const Neighbourhood& found) {
      job.visit(members[lane], found, worker);
    });
  });
}

void search_own_tiles(const Job& job, const TileTree& tree) {
  for_each_tile(job, tree, tree.leaf_nodes().size(),
                [&](size_t leaf, TileWorker& state, size_t worker) {
                  search_leaf(job, tree, leaf, state, worker);
                });
  const Copies& copies = job.copies;
  if (!copies.has_patients()) return;
  Positions shared;
  for (const uint32_t point : copies.points()) {
    if (copies.has_one_patient(point)) continue;
    for (uint32_t i = 0; i < copies.size(point); ++i) shared.push_back(copies.row(point, i));
  }
  search_tiles(job, tree, *job.point_set.rows, shared,
               [&](uint32_t row) { return copies.exclusion_of(row); });
}

}  // namespace odx::search
