// A classification tree that gives the chances of one column's states from the row's other cells.
// A missing cell takes a branch of its own, which is how skip patterns are learned.
#pragma once

#include <array>
#include <vector>

#include "dataset/sample.hpp"
#include "detectors/cells/column.hpp"

namespace odx {

// One column of the sample, coarsened for the trees.
struct BinnedColumn {
  uint32_t feature = 0;
  bool categorical = false;
  std::vector<double> edges;                       // each bin's category, or its largest value
  std::vector<uint8_t> bins;                       // by row; most_states where the cell is missing
  std::vector<uint8_t> states;                     // by row
  std::array<double, most_states + 1> patients{};  // by bin

  BinnedColumn() = default;
  BinnedColumn(const double* cells, uint32_t of, const ColumnModel& column,
               const std::vector<double>& sorted, const PatientSample& sample);
};

class StateTree {
 public:
  StateTree() = default;
  // `predictors` may include the target, which is passed over.
  StateTree(const BinnedColumn& target, size_t states,
            const std::vector<const BinnedColumn*>& predictors, const PatientSample& sample);

  // The node that a row reaches in each of the trees `walking`, which is emptied. It stops at a
  // cell that `is_ignored`.
  static void find_nodes(const std::vector<StateTree>& trees, Positions& walking, const double* row,
                         const uint8_t* is_ignored, uint32_t* nodes);
  // False if no node asks about the feature.
  bool may_ask(size_t feature) const {
    return any_of(nodes_, [feature](const Node& node) { return node.feature == feature; });
  }
  // One for each state, from the patients who are not in `fold`.
  const double* chances(size_t node, size_t fold) const {
    return chances_[node * (fold_count + 1) + fold];
  }
  // How many patients reach the node.
  double patients(size_t node) const { return nodes_[node].patients; }
  // Appends the features that are asked about on the way.
  void path(const double* row, const uint8_t* is_ignored, Positions& features) const;
  bool suits(size_t features, size_t states) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.nodes_, self.chances_);
  }

 private:
  class Grower;
  struct Node {
    uint32_t feature = 0;
    bool categorical = false;
    double edge = 0;
    // For a cell at or below the edge, or equal to it; another; a missing one. 0 for none.
    std::array<uint32_t, 3> children{};
    double patients = 0;

    template <class Self, class Archive>
    static void fields(Self& self, Archive& archive) {
      archive(self.feature, self.categorical, self.edge, self.children[0], self.children[1],
              self.children[2], self.patients);
    }
  };
  uint32_t next(size_t node, const double* row, const uint8_t* is_ignored) const;

  std::vector<Node> nodes_;
  Matrix chances_;  // for each node and fold, and then for all folds
};

}  // namespace odx
