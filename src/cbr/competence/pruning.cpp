// Footprint deletion (Smyth and Keane, 1995). A deleted case is still to be solved, so a case's
// kind is judged afresh before it goes, against the cases that are left.
#include <algorithm>

#include "cbr/competence/solving.hpp"

namespace odx {
namespace {

class Pruner {
 public:
  Pruner(const Precedents& precedents, const Solving& solving, size_t size)
      : classes_(precedents.classes()),
        solving_(solving),
        alive_(solving.sizes),
        class_sizes_(precedents.class_sizes()),
        fewest_(precedents.class_count(), 1),
        is_kept_(precedents.size(), true),
        left_(precedents.size()) {
    // One case may solve a whole rare class, but could not carry a vote for it.
    for (const uint32_t c : precedents.rare_classes()) {
      fewest_[c] = std::max<size_t>(1, size / (2 * precedents.class_count()));
    }
    for (size_t node = 0; node < alive_.size(); ++node) {
      solvers_left_.push_back(solving.count(node, solving.solvers));
    }
  }

  size_t left() const { return left_; }
  bool is_kept(uint32_t i) const { return is_kept_[i]; }
  bool may_go(uint32_t i) const {
    return is_kept_[i] && class_sizes_[classes_[i]] > fewest_[classes_[i]];
  }
  CaseKind kind(uint32_t i) const { return solving_.kind(solving_.node_of[i], alive_); }

  // How many cases only this one solves.
  size_t loss(uint32_t i) const {
    const uint32_t own = solving_.node_of[i];
    size_t lost = 0;
    for (const uint32_t node : solving_.solved[own]) {
      if (solving_.margins[node] == 0) {
        ++lost;
      } else if (solvers_left_[node] == 1) {
        lost += solving_.sizes[node];
      }
    }
    return lost;
  }

  void remove(uint32_t i) {
    is_kept_[i] = false;
    --left_;
    --class_sizes_[classes_[i]];
    --alive_[solving_.node_of[i]];
    for (const uint32_t node : solving_.solved[solving_.node_of[i]]) --solvers_left_[node];
  }

 private:
  const Positions& classes_;
  const Solving& solving_;
  Positions alive_;                   // by node
  std::vector<size_t> solvers_left_;  // by node
  std::vector<size_t> class_sizes_;
  std::vector<size_t> fewest_;  // by class: that must be kept
  std::vector<bool> is_kept_;
  size_t left_;
};

}  // namespace

Positions prune_cases(const Precedents& precedents, const Solving& solving, const Grid& grid,
                      size_t size, const Context& context) {
  Pruner pruner(precedents, solving, size);
  const auto sweep = [&](const auto& should_go) {
    for (size_t at = 0; at < grid.order.size() && pruner.left() > size; ++at) {
      if (at % 1024 == 0) {
        context.progress("pruning", static_cast<double>(precedents.size() - pruner.left()) /
                                        static_cast<double>(precedents.size() - size));
      }
      const uint32_t i = grid.order[at];
      if (pruner.may_go(i) && should_go(i)) pruner.remove(i);
    }
  };
  for (const CaseKind kind : {CaseKind::auxiliary, CaseKind::support, CaseKind::spanning}) {
    sweep([&](uint32_t i) { return pruner.kind(i) <= kind && pruner.loss(i) == 0; });
  }
  // Now every deletion leaves some case unsolved: the fewer, the sooner.
  for (size_t most = 1; pruner.left() > size && most <= 2 * precedents.size();
       most += most / 2 + 1) {
    sweep(
        [&](uint32_t i) { return pruner.loss(i) <= most && pruner.kind(i) != CaseKind::pivotal; });
    sweep([&](uint32_t i) { return pruner.loss(i) <= most; });
  }
  return positions_where(precedents.size(), [&](uint32_t i) { return pruner.is_kept(i); });
}

}  // namespace odx
