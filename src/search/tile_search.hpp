// Proposes candidates for up to 64 queries at a time, which walk the tree together.
#pragma once

#include <memory>
#include <optional>

#include "search/ranker.hpp"
#include "search/tile_tree.hpp"

namespace odx::search {

// One worker's search: load a tile, aim its queries, run, and read their candidates.
class TileSearch {
 public:
  TileSearch(const TileTree& tree, const Kernels& kernels, const Reach& reach);

  void load_leaf(size_t leaf);
  // The frame takes each of the chosen rows.
  void load_rows(const Matrix& rows, const uint32_t* chosen, size_t count);

  // The query's neighbours are among its `wanted` nearest points, and their ties, once those that
  // are wholly `patient`'s are left out. Lanes that are not aimed find nothing.
  void aim(size_t lane, size_t wanted, int32_t patient);
  // For a radius search: `radius` has been divided by the query's stretch.
  void aim_within(size_t lane, double radius, int32_t patient);

  void run();

  // Nothing if the filter could not narrow the points down.
  std::optional<Candidates> candidates(size_t lane) const {
    if ((aimed_ & ~abandoned_ & lane_bit(lane)) == 0) return std::nullopt;
    return Candidates{tile_->lists[lane].points.data(), tile_->lists[lane].size};
  }

 private:
  struct Progress {
    size_t wanted;
    float slack;
    float distance;  // the filter has found all that is wanted within this
    uint32_t leaf_node;
  };

  void prepare(const Column* values, size_t count, bool has_gaps);
  void start(size_t lane, size_t wanted, float distance, int32_t patient);
  void seed();
  void choose_narrow();
  void walk(uint32_t from, Lanes queries);
  void tighten(Lanes queries);
  size_t count_zeros(size_t lane) const;
  void make_room(size_t lane, size_t due);

  const TileTree& tree_;
  const Frame& frame_;
  const Kernels& kernels_;
  Reach::Kind kind_;
  size_t longest_list_;
  std::unique_ptr<Tile> tile_;
  Array<float> embedded_;
  Array<Column> columns_;
  std::vector<std::pair<uint32_t, Lanes>> stack_;
  std::array<Progress, tile_width> progress_{};
  Lanes fitting_ = 0;  // in 16 bits
  Lanes aimed_ = 0;
  Lanes abandoned_ = 0;
};

}  // namespace odx::search
