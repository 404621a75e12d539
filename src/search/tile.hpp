// The data of the filter: 64 rows side by side, axis by axis, in floats or 16-bit integers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/matrix.hpp"
#include "search/space.hpp"

namespace odx::search {

constexpr size_t tile_width = 64;
// The most floats in a vector. Arrays that kernels write have this much room past their end.
constexpr size_t widest_vector = 16;
constexpr size_t most_rotated = 48;  // axes, by one matrix
constexpr double float_rounding = 0x1p-24;

using Lanes = uint64_t;  // a set of the rows of a tile
inline Lanes lane_bit(size_t lane) { return Lanes{1} << lane; }
inline Lanes first_lanes(size_t count) {
  return count >= tile_width ? ~Lanes{0} : lane_bit(count) - 1;
}
inline size_t lowest_lane(Lanes lanes) { return static_cast<size_t>(__builtin_ctzll(lanes)); }
template <class Work>
void each_lane(Lanes lanes, const Work& work) {
  for (; lanes != 0; lanes &= lanes - 1) work(lowest_lane(lanes));
}

template <class Word>
struct alignas(tile_width) Across : std::array<Word, tile_width> {};
using Column = Across<float>;        // one axis; NaN is missing
using PairColumn = Across<int32_t>;  // two axes in 16 bits each

constexpr int16_t narrow_missing = INT16_MIN;
// A row fits 16 bits if it is at most so many steps long. The difference of two such rows then
// fits 16 bits, and its square 31.
constexpr float narrow_radius = 16000;

// A run of axes of one kind. After each, the queries that cannot gain from a leaf drop out.
struct Stage {
  enum class Kind : uint8_t { complete, gappy, categorical };
  Kind kind;
  uint32_t first;
  uint32_t count;
  uint32_t first_pair;
};

struct FilterAxis {
  float fill;
  float gap;  // or the mismatch
};

struct Layout {
  Metric metric = Metric::euclidean;
  std::vector<FilterAxis> axes;
  std::vector<Stage> stages;
  std::vector<Stage> boxed_stages;  // those that are worth testing against boxes
  size_t numeric = 0;               // the categorical axes come after these
  bool stored_gaps = false;         // in a numeric axis
  size_t pairs = 0;                 // 0 if nothing is narrowed
  float step = 1;                   // what 1 stands for in 16 bits
};

// One axis, or pair of axes, of the box round some stored rows.
template <class Word>
struct Extent {
  Word low;
  Word high;
  Word gap_bar;  // 0 if one of the rows lacks this cell, else the largest value
};

struct Box {
  const Extent<float>* extents;
  const Extent<int32_t>* narrow_extents;
  int32_t node;
};

// Up to 64 stored points. Spare lanes repeat the first.
struct Leaf {
  const Column* values;
  const PairColumn* narrow_values;  // null unless every point fits
  const uint32_t* points;
  const int32_t* patients;  // of all of a point's rows, or -1; null if there are no patients
  Lanes used;
  bool has_gaps;
};

// The points that may be among one query's neighbours. A key is the filter's distance, squared if
// that is Euclidean.
struct Shortlist {
  Array<float> keys;
  Array<uint32_t> points;
  size_t size = 0;
  size_t due = 0;  // the size at which to tighten; there is room for a leaf more
  int32_t patient = -1;
};

// Up to 64 queries on their way through the tree.
struct Tile {
  size_t count = 0;
  const Column* values = nullptr;
  // What a difference is when subtraction does not give it: 0 where the query is missing, else
  // the distance to a stored gap, or the mismatch.
  Array<Column> fallbacks;
  Array<PairColumn> narrow_values;
  Array<PairColumn> narrow_fallbacks;
  Lanes narrow = 0;  // the queries that use 16 bits where a leaf has them
  bool has_gaps = false;
  Column limits;         // the largest key that may still matter
  Across<int32_t> done;  // a node that the query has searched already
  std::array<Shortlist, tile_width> lists;
  std::array<Column, tile_width> keys;  // of each query, to the leaf in hand

  bool needs_fallbacks(const Layout& layout) const {
    return has_gaps || layout.stored_gaps || layout.numeric < layout.axes.size();
  }
};

}  // namespace odx::search
