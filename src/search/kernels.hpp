// The inner loops of the search. Each is written once, in simd/, and compiled for every
// instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "search/index.hpp"
#include "search/tile.hpp"

namespace odx::search {

// Axis j is added into lane j % 8, and the lanes are then folded in halves. This order fixes the
// bits of a distance.
constexpr size_t exact_lanes = 8;

// `measure` reads its rows in runs of this many.
constexpr size_t rows_a_turn = 4;

struct Kernels;

// A space and its stored rows, as the exact kernels read them. The vectors are padded with zeros.
struct PointSet {
  // Both must outlive this.
  PointSet(const Space& of, const Matrix& stored, const Kernels& kernels);

  // Whether an axis is numeric and every stored row has it.
  bool is_regular(size_t axis) const { return !is_missing(irregular[axis]); }

  const Space* space;
  const Matrix* rows;
  std::vector<double> bars;  // the largest difference that counts as it is: 0 for a category
  std::vector<double> fills;
  std::vector<double> gaps;       // or mismatches
  std::vector<double> irregular;  // NaN, or 0 for a regular axis
  bool is_all_regular = true;
};

struct Kernels {
  const char* name;
  size_t most_ordered;  // beyond this, sorting into buckets beats `order`
  bool narrows;         // whether 16 bits are faster than floats

  bool (*has_gap)(const double* cells, size_t count);
  // Writes the exact distance to each of the stored `rows`, and up to a vector past them.
  // `rows` is padded to whole vectors with rows that exist.
  void (*measure)(const PointSet& point_set, const double* query, const uint32_t* rows,
                  size_t count, double* distances);
  void (*attribute)(const PointSet& point_set, const Neighbourhood& found, const double* shares,
                    const double* weights, double* deviation, double* contribution);
  // Gives each distance its own place, from 1, and returns whether that is its place by distance
  // and then by point. If not, the order is right to about six digits.
  bool (*order)(const double* distances, const uint32_t* points, size_t count, int32_t* places);

  // Multiplies the first `size` cells of each row by a square matrix, whose own rows are padded to
  // most_rotated.
  void (*rotate)(const float* matrix, size_t size, float* rows, size_t count, size_t stride);
  void (*enclose)(const Column* values, size_t axes, Extent<float>* box);
  // Writes each row's norm over the numbers that it has, and returns the rows that fit 16 bits.
  Lanes (*size_up)(const Layout& layout, const Column* values, Column& norms);
  void (*find_fallbacks)(const Layout& layout, const Column* values, Column* fallbacks);
  // Categorical axes are multiplied by `code_scale`, the others by 1 / step.
  void (*narrow)(const Layout& layout, const Column* values, float code_scale, PairColumn* pairs);

  // Those of the queries that have not done the box's node, and whose limit reaches it.
  Lanes (*reach_box)(const Layout& layout, const Tile& tile, const Box& box, Lanes queries);
  // Shortlists the points within the queries' limits, and returns the queries that are now due.
  Lanes (*scan_leaf)(const Layout& layout, Tile& tile, const Leaf& leaf, Lanes queries);
  // A low key that at least `wanted` keys do not exceed, or infinity.
  float (*bound_keys)(Shortlist& list, size_t wanted);
  void (*drop_keys_above)(Shortlist& list, float limit);
};

// The best that the CPU has and the environment variable ODX_ISA allows.
const Kernels& choose_kernels();

const Kernels& baseline_kernels();
#ifdef __x86_64__
const Kernels& avx2_kernels();
const Kernels& avx512_kernels();
#endif

}  // namespace odx::search
