// There are two ways through a tree. In a walk each row follows its own path. In a sweep every cut
// is put to every row, a vector at a time, which is more work but quicker for a small tree. Both
// add a row's gains in the same order, and so give the same bits.
#include "detectors/columnwise/forest.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/limits.hpp"
#include "format/archive.hpp"

namespace odx {
namespace {

constexpr size_t tile_rows = Forest::tile_rows;
// So many rows walk together, so that none waits for its own loads.
constexpr size_t walkers = 8;

// Whether a sweep of a tile is the quicker. A vector's cut costs about what a row's step does.
bool sweep_pays(size_t cuts, size_t lanes, size_t steps_a_row, size_t rows) {
  return cuts * (tile_rows / lanes) < steps_a_row * rows;
}

// c(m) = 2 H(m - 1) - 2 (m - 1) / m, for m up to `most`.
std::vector<double> mean_paths(size_t most) {
  std::vector<double> paths(most + 1, 0);
  for (size_t m = 2; m <= most; ++m) paths[m] = paths[m - 1] + 2 / static_cast<double>(m);
  return paths;
}

void walk_tree(const Forest::Step* tree, size_t depth, float* cells) {
  std::array<const Forest::Step*, walkers> steps{};
  steps.fill(tree);
  for (size_t level = 0; level < depth; ++level) {
#pragma GCC unroll 8
    for (size_t i = 0; i < walkers; ++i) {
      const Forest::Step& step = *steps[i];
      float* cell = cells + step.offset + i;
      const size_t side = *cell * step.sign > step.cut ? 1 : 0;
      steps[i] = tree + step.first_child + side;
      cell[tile_rows] += step.gains[side];
    }
  }
}

template <size_t width>
struct TreeSweep {
  static constexpr size_t lanes = width;
  using Vector = typename FloatLanes<lanes>::Vector;
  using Bits = typename FloatLanes<lanes>::Bits;

  ODX_LANEWISE static void sweep(const Forest::Cut* cut, const Forest::Cut* end, float* cells,
                                 float* arrivals) {
    constexpr size_t vectors = tile_rows / lanes;
    auto* slots = reinterpret_cast<Bits*>(arrivals);
    for (const Bits* arrived = slots + vectors; cut != end; ++cut, arrived += vectors) {
      const Forest::Step step = cut->step;
      const Vector first_gain = step.gains[0] - Vector{};
      const Vector second_gain = step.gains[1] - Vector{};
      auto* column = reinterpret_cast<Vector*>(cells + step.offset);
      Bits* first = slots + cut->child_slots[0] * vectors;
      Bits* second = slots + cut->child_slots[1] * vectors;
#pragma GCC unroll 4
      for (size_t i = 0; i < vectors; ++i) {
        const Bits here = arrived[i];
        const Bits onward = column[i] * step.sign > step.cut ? here : Bits{};
        const Bits rest = here ^ onward;
        first[i] = rest;
        second[i] = onward;
        column[vectors + i] += (Vector)(((Bits)first_gain & rest) | ((Bits)second_gain & onward));
      }
    }
  }
};

}  // namespace

Forest::Forest(std::vector<IsolationTree> trees, size_t width)
    : trees_(std::move(trees)), width_(width) {
  require_intact(width > 0 && !trees_.empty() && !trees_.front().sizes.empty());
  const size_t sample_size = trees_.front().sizes.front();
  require_intact(sample_size >= 2 && sample_size <= limits::sample_size);
  const std::vector<double> paths = mean_paths(sample_size);
  usual_path_ = paths.back();
  depth_ = depth_limit(sample_size);
  steps_.reserve(sum_of(mapped(trees_, [](const IsolationTree& one) { return one.sizes.size(); })));
  for (const IsolationTree& tree : trees_) add_steps(tree, paths);

  constexpr size_t most_lanes = 16;
  if (!sweep_pays(steps_.size() / 2, most_lanes, depth_ * trees_.size(), tile_rows)) return;
  cuts_.reserve(steps_.size() / 2);
  for (size_t i = 0; i < trees_.size(); ++i) add_cuts(&steps_[roots_[i]], trees_[i].sizes.size());
}

void Forest::add_steps(const IsolationTree& tree, const std::vector<double>& paths) {
  const size_t nodes = tree.sizes.size();
  require_intact(nodes > 0 && tree.columns.size() == nodes && tree.cuts.size() == nodes &&
                 tree.higher_first.size() == nodes &&
                 tree.sizes.front() + size_t{1} == paths.size());
  roots_.push_back(steps_.size());
  uint32_t next = 1;
  for (uint32_t at = 0; at < nodes; ++at) {
    Step& step = steps_.emplace_back();
    step.first_child = at;
    const bool is_leaf = tree.columns[at] == IsolationTree::leaf;
    const bool is_sound =
        is_leaf || (static_cast<size_t>(tree.columns[at]) < width_ && next + size_t{2} <= nodes &&
                    tree.sizes[next] > 0 && tree.sizes[next] < tree.sizes[at] &&
                    tree.sizes[next + 1] == tree.sizes[at] - tree.sizes[next]);
    require_intact(at < next && is_sound);
    if (is_leaf) continue;
    step.sign = tree.higher_first[at] != 0 ? -1 : 1;
    step.cut = step.sign > 0 ? tree.cuts[at] : std::nextafter(-tree.cuts[at], -HUGE_VALF);
    step.offset = static_cast<uint32_t>(2 * tile_rows * tree.columns[at]);
    step.first_child = next;
    for (float& gain : step.gains)
      gain = static_cast<float>(paths[tree.sizes[at]] - 1 - paths[tree.sizes[next++]]);
  }
}

void Forest::add_cuts(const Step* steps, size_t count) {
  const auto is_cut = [steps](uint32_t at) { return steps[at].first_child != at; };
  uint32_t slots = 2;
  for (uint32_t at = 0; at < count; ++at) {
    if (!is_cut(at)) continue;
    Cut& cut = cuts_.emplace_back(Cut{steps[at]});
    for (uint32_t side = 0; side < 2; ++side) {
      const uint32_t takes_one = is_cut(steps[at].first_child + side) ? 1 : 0;
      cut.child_slots[side] = takes_one * slots;
      slots += takes_one;
    }
  }
  first_cuts_.push_back(cuts_.size());
  most_slots_ = std::max<size_t>(most_slots_, slots);
}

void Forest::find_gains(Tile& tile, size_t rows) const {
  for (size_t j = 0; j < width_; ++j) std::fill_n(tile.gains(j), tile_rows, 0);
  float* cells = tile.cells_[0];
  bool is_swept = false;
  with_float_lanes<TreeSweep>([&](auto kernel) {
    is_swept =
        !cuts_.empty() && sweep_pays(cuts_.size(), kernel.lanes, depth_ * trees_.size(), rows);
    if (!is_swept) return;
    std::memset(tile.arrivals_[1], 0xFF, tile_rows * sizeof(float));
    for (size_t i = 0; i < trees_.size(); ++i) {
      kernel.sweep(cuts_.data() + first_cuts_[i], cuts_.data() + first_cuts_[i + 1], cells,
                   tile.arrivals_[0]);
    }
  });
  if (is_swept) return;
  for (const size_t root : roots_) {
    for (size_t row = 0; row < rows; row += walkers) walk_tree(&steps_[root], depth_, cells + row);
  }
}

}  // namespace odx
