// The paths of rows through isolation trees. With c(m) the mean length of a path among m rows, a
// cut that takes a row from among m to among k shortens its path by c(m) - 1 - c(k). Those gains
// add up to c(the sample) less the path's length, and each belongs to one column.
#pragma once

#include <array>
#include <vector>

#include "detectors/columnwise/isolation_tree.hpp"

namespace odx {

class Forest {
 public:
  // Rows go through the trees so many at a time.
  static constexpr size_t tile_rows = 64;

  // Some rows, column by column.
  class Tile {
   public:
    explicit Tile(const Forest& forest)
        : cells_(forest.width_, 2 * tile_rows), arrivals_(forest.most_slots_, tile_rows) {}
    float* values(size_t column) { return cells_[column]; }
    // Summed over the trees.
    float* gains(size_t column) { return cells_[column] + tile_rows; }

   private:
    friend class Forest;
    FloatRows cells_;
    FloatRows arrivals_;
  };

  // A node. A leaf leads to itself, and gains nothing.
  struct Step {
    float sign = 1;  // a row goes to the second child if its value times this is above the cut
    float cut = HUGE_VALF;
    std::array<float, 2> gains{};
    uint32_t offset = 0;  // of the column in a tile
    uint32_t first_child = 0;
  };
  // A node that is no leaf. Slots say which rows arrive: the root's is 1, and all leaves have 0.
  struct Cut {
    Step step;
    std::array<uint32_t, 2> child_slots{};
  };

  // Refuses trees that growth could not have given, as a damaged model.
  Forest(std::vector<IsolationTree> trees, size_t width);

  const std::vector<IsolationTree>& trees() const { return trees_; }
  // c(the sample)
  double usual_path() const { return usual_path_; }
  // For the tile's first `rows`.
  void find_gains(Tile& tile, size_t rows) const;

 private:
  void add_steps(const IsolationTree& tree, const std::vector<double>& paths);
  void add_cuts(const Step* steps, size_t count);

  std::vector<IsolationTree> trees_;
  size_t width_;
  size_t depth_ = 0;
  double usual_path_ = 1;
  std::vector<Step> steps_;
  std::vector<size_t> roots_;  // in steps_
  // Only for trees that are small enough to be swept.
  std::vector<Cut> cuts_;
  std::vector<size_t> first_cuts_{0};
  size_t most_slots_ = 2;
};

}  // namespace odx
