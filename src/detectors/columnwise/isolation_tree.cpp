#include "detectors/columnwise/isolation_tree.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/quantiles.hpp"
#include "detectors/columnwise/draws.hpp"

namespace odx {
namespace {

class TreeGrower {
 public:
  TreeGrower(const FloatRows& columns, Positions rows, const ForestPlan& plan)
      : columns_(columns),
        plan_(plan),
        pool_(std::move(rows)),
        rows_(std::min(plan.sample_size, pool_.size())),
        swaps_(rows_.size()),
        cells_(rows_.size()),
        running_weights_(plan.weights) {
    std::partial_sum(plan.weights.begin(), plan.weights.end(), running_weights_.begin());
  }

  IsolationTree grow(size_t number) {
    Draws draws(number);
    draw_sample(draws);
    tree_.columns.clear();
    tree_.cuts.clear();
    tree_.higher_first.clear();
    tree_.sizes = {static_cast<uint32_t>(rows_.size())};
    nodes_ = {{0, depth_limit(rows_.size())}};
    for (size_t at = 0; at < nodes_.size(); ++at) {
      const auto [first, levels] = nodes_[at];
      const uint32_t size = tree_.sizes[at];
      const auto span = size > 1 && levels > 0 ? choose_column(first, size, draws) : std::nullopt;
      if (!span) {
        add_node(IsolationTree::leaf, 0, false);
        continue;
      }
      auto cut = static_cast<float>(span->least + draws.share() * (span->most - span->least));
      if (cut >= span->most) cut = span->least;  // by rounding
      const uint32_t lower = part_rows(first, size, cut, draws);
      const bool higher_first = draws.below(size) >= lower;
      add_node(static_cast<int32_t>(span->column), cut, higher_first);
      for (const bool is_higher : {higher_first, !higher_first}) {
        nodes_.push_back({is_higher ? first + lower : first, levels - 1});
        tree_.sizes.push_back(is_higher ? size - lower : lower);
      }
    }
    return tree_;
  }

 private:
  struct Node {
    uint32_t first;  // in rows_
    size_t levels;   // that may follow
  };
  struct Span {
    size_t column;
    float least;
    float most;
  };

  void add_node(int32_t column, float cut, bool higher_first) {
    tree_.columns.push_back(column);
    tree_.cuts.push_back(cut);
    tree_.higher_first.push_back(higher_first ? 1 : 0);
  }

  // The pool is put back as it was, so that no tree depends on which were grown before it.
  void draw_sample(Draws& draws) {
    for (size_t i = 0; i < rows_.size(); ++i) {
      swaps_[i] = static_cast<uint32_t>(i + draws.below(pool_.size() - i));
      std::swap(pool_[i], pool_[swaps_[i]]);
      rows_[i] = pool_[i];
    }
    for (size_t i = rows_.size(); i-- > 0;) std::swap(pool_[i], pool_[swaps_[i]]);
  }

  // Leaves the node's values in cells_.
  Span span_of(size_t column, size_t first, size_t size) {
    const float* values = columns_[column];
    const uint32_t* rows = &rows_[first];
    float* cells = cells_.data();
    float least = HUGE_VALF;
    float most = -HUGE_VALF;
    for (size_t i = 0; i < size; ++i) {
      const float value = cells[i] = values[rows[i]];
      least = value < least ? value : least;
      most = value > most ? value : most;
    }
    return {column, least, most};
  }

  static size_t draw_by(const std::vector<double>& running, Draws& draws) {
    return std::min(count_below(running, draws.share() * running.back()), running.size() - 1);
  }

  // Among the columns that vary in the node.
  std::optional<Span> choose_column(size_t first, size_t size, Draws& draws) {
    constexpr size_t blind_tries = 16;
    for (size_t tried = 0; tried < std::min(blind_tries, plan_.weights.size()); ++tried) {
      const Span span = span_of(draw_by(running_weights_, draws), first, size);
      if (span.least < span.most) return span;
    }
    Positions varying;
    std::vector<double> running;
    for (uint32_t column = 0; column < plan_.weights.size(); ++column) {
      const Span span = span_of(column, first, size);
      if (!(span.least < span.most)) continue;
      varying.push_back(column);
      running.push_back(plan_.weights[column] + (running.empty() ? 0 : running.back()));
    }
    if (varying.empty()) return std::nullopt;
    return span_of(varying[draw_by(running, draws)], first, size);
  }

  // Puts the rows below the cut first, and counts them. A row with a gap follows another at random.
  uint32_t part_rows(size_t first, uint32_t size, float cut, Draws& draws) {
    uint32_t* rows = &rows_[first];
    const float* cells = cells_.data();
    uint32_t lower = 0;
    for (uint32_t i = 0; i < size; ++i) {
      float value = cells[i];
      while (std::isnan(value)) value = cells[draws.below(size)];
      std::swap(rows[i], rows[lower]);
      lower += value > cut ? 0 : 1;
    }
    return lower;
  }

  const FloatRows& columns_;
  const ForestPlan& plan_;
  Positions pool_;
  Positions rows_;
  Positions swaps_;
  std::vector<float> cells_;
  std::vector<double> running_weights_;
  std::vector<Node> nodes_;
  IsolationTree tree_;
};

}  // namespace

size_t depth_limit(size_t sample_size) {
  size_t depth = 0;
  while ((size_t{1} << depth) < sample_size) ++depth;
  return depth;
}

std::vector<IsolationTree> grow_trees(const FloatRows& columns, const Positions& rows,
                                      const ForestPlan& plan, const Context& context) {
  std::vector<IsolationTree> trees(plan.trees);
  const size_t grain = 1 + 10'000 / std::min(plan.sample_size, rows.size());
  std::vector<std::optional<TreeGrower>> growers(worker_count(context, plan.trees / grain + 1));
  parallel_each(context, "growing", plan.trees, grain, [&](size_t tree, size_t worker) {
    if (!growers[worker]) growers[worker].emplace(columns, rows, plan);
    trees[tree] = growers[worker]->grow(tree);
  });
  return trees;
}

}  // namespace odx
