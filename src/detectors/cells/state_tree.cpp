#include "detectors/cells/state_tree.hpp"

#include <algorithm>
#include <numeric>

#include "base/quantiles.hpp"

namespace odx {
namespace {

// These two bound the cost.
constexpr size_t most_predictors = 12;
constexpr size_t deepest = 8;

double times_log(double count) { return count > 1e-9 ? count * std::log(count) : 0; }

// The counts of some rows' states, with their log likelihood.
class StateCounts {
 public:
  explicit StateCounts(size_t states) : states_(states) {}
  void add(const double* counts, double sign) {
    for (size_t s = 0; s < states_; ++s) {
      if (counts[s] == 0) continue;
      counts_[s] += sign * counts[s];
      total_ += sign * counts[s];
      terms_[s] = times_log(counts_[s]);
    }
  }
  double total() const { return total_; }
  double log_likelihood() const {
    return std::accumulate(terms_.begin(), terms_.begin() + states_, -times_log(total_));
  }

 private:
  size_t states_;
  std::array<double, most_states> counts_{};
  std::array<double, most_states> terms_{};
  double total_ = 0;
};

struct Split {
  const BinnedColumn* column = nullptr;
  size_t bin = 0;
  double gain = 0;

  size_t branch(uint32_t row) const {
    const size_t own = column->bins[row];
    if (own == most_states) return 2;
    return own == bin || (own < bin && !column->categorical) ? 0 : 1;
  }
};

}  // namespace

BinnedColumn::BinnedColumn(const Matrix& rows, uint32_t of, const ColumnModel& column,
                           const std::vector<double>& sorted)
    : feature(of),
      categorical(column.categorical),
      edges(column.values),
      bins(rows.rows()),
      states(rows.rows()) {
  if (!categorical && !sorted.empty()) {
    for (const double pile : column.values) {
      const size_t below = count_below(sorted, pile);
      if (below > 0) edges.push_back(sorted[below - 1]);
    }
    const size_t cuts = most_states - 1 - edges.size();
    for (size_t cut = 1; cut <= cuts; ++cut)
      edges.push_back(sorted[sorted.size() * cut / (cuts + 1)]);
    std::sort(edges.begin(), edges.end());
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  }
  for (size_t i = 0; i < rows.rows(); ++i) {
    const double value = rows[i][feature];
    states[i] = column.state_of(value);
    const size_t bin = categorical ? states[i] : count_below(edges, value);
    bins[i] = static_cast<uint8_t>(is_missing(value) ? most_states : bin);
  }
}

class StateTree::Grower {
 public:
  Grower(const BinnedColumn& target, size_t states, const PatientSample& sample, StateTree& tree)
      : target_(target), states_(states), sample_(sample), tree_(tree) {}

  void run(const std::vector<const BinnedColumn*>& predictors) {
    Positions rows;
    for (uint32_t i = 0; i < target_.states.size(); ++i) {
      if (target_.states[i] != no_state) rows.push_back(i);
    }
    std::vector<Split> splits;
    for (const BinnedColumn* column : predictors) {
      if (column != &target_) splits.push_back(best_split(*column, rows));
    }
    std::stable_sort(splits.begin(), splits.end(),
                     [](auto& a, auto& b) { return a.gain > b.gain; });
    // The best of so many splits gains this much by chance.
    by_chance_ = std::log(static_cast<double>(1 + splits.size() * most_states));
    splits.resize(std::min(splits.size(), most_predictors));
    for (const Split& split : splits) predictors_.push_back(split.column);
    grow(rows, 0, 0);
    tree_.chances_ = Matrix(chances_.size() / states_, states_);
    std::copy(chances_.begin(), chances_.end(), tree_.chances_.data());
  }

 private:
  Split best_split(const BinnedColumn& column, const Positions& rows) {
    counts_.assign((most_states + 1) * states_, 0);
    for (const uint32_t i : rows) {
      counts_[column.bins[i] * states_ + target_.states[i]] += sample_.weights[i];
    }
    std::array<double, most_states> sum{};
    for (size_t bin = 0; bin <= column.edges.size(); ++bin) {
      for (size_t s = 0; s < states_; ++s) sum[s] += counts_[bin * states_ + s];
    }
    StateCounts present(states_);
    present.add(sum.data(), 1);
    StateCounts missing(states_);
    missing.add(&counts_[most_states * states_], 1);
    StateCounts all = present;
    all.add(&counts_[most_states * states_], 1);
    const double base = missing.log_likelihood() - all.log_likelihood();

    // Rounded, so that the last bits of equal gains decide nothing.
    const auto gain = [base](double log_likelihood) {
      return std::round((base + log_likelihood) * 1e6) / 1e6;
    };
    Split best{&column, most_states - 1, column.categorical ? 0 : gain(present.log_likelihood())};
    StateCounts left(states_);
    StateCounts right = present;
    for (size_t bin = 0; bin < column.edges.size(); ++bin) {
      const double before = left.total();
      if (column.categorical) std::tie(left, right) = std::pair(StateCounts(states_), present);
      left.add(&counts_[bin * states_], 1);
      right.add(&counts_[bin * states_], -1);
      const bool is_new = column.categorical || left.total() > before;
      if (!is_new || !is_enough(left.total()) || !(is_enough(right.total()) || column.categorical))
        continue;
      const double own = gain(left.log_likelihood() + right.log_likelihood());
      if (own > best.gain) best = {&column, bin, own};
    }
    return best;
  }

  static bool is_enough(double patients) { return patients > fewest_patients - 1e-6; }

  // Each node's chances lean on its parent's as on one more patient. Returns how many states occur.
  size_t add_chances(const Positions& rows, size_t parent, size_t depth) {
    Matrix counts(fold_count + 1, states_, 0);
    for (const uint32_t i : rows) {
      counts[sample_.folds[i]][target_.states[i]] += sample_.weights[i];
      counts[fold_count][target_.states[i]] += sample_.weights[i];
    }
    const double* all = counts[fold_count];
    const double even = 1 / static_cast<double>(states_);
    for (size_t fold = 0; fold <= fold_count; ++fold) {
      std::array<double, most_states> kept{};
      for (size_t s = 0; s < states_; ++s) {
        const double prior =
            depth == 0 ? even : chances_[(parent * (fold_count + 1) + fold) * states_ + s];
        // Half of that patient may be in any state, so that depth alone makes no state impossible.
        kept[s] = all[s] - (fold < fold_count ? counts[fold][s] : 0) + (prior + even) / 2;
      }
      const double total = std::accumulate(kept.begin(), kept.end(), 0.0);
      for (size_t s = 0; s < states_; ++s) chances_.push_back(kept[s] / total);
    }
    tree_.nodes_.emplace_back().patients = std::accumulate(all, all + states_, 0.0);
    return std::count_if(all, all + states_, [](double count) { return count > 0; });
  }

  uint32_t grow(const Positions& rows, size_t parent, size_t depth) {
    const auto node = static_cast<uint32_t>(tree_.nodes_.size());
    const size_t occurring = add_chances(rows, parent, depth);
    if (occurring < 2 || depth == deepest) return node;
    // Akaike's criterion, beyond what chance gives.
    Split best{nullptr, 0, by_chance_ + static_cast<double>(occurring - 1)};
    for (const BinnedColumn* column : predictors_) {
      const Split split = best_split(*column, rows);
      if (split.gain > best.gain) best = split;
    }
    if (best.column == nullptr) return node;
    std::array<Positions, 3> branches;
    std::array<double, 3> patients{};
    for (const uint32_t i : rows) {
      branches[best.branch(i)].push_back(i);
      patients[best.branch(i)] += sample_.weights[i];
    }
    std::array<uint32_t, 3> children{};
    for (size_t b = 0; b < children.size(); ++b) {
      if (is_enough(patients[b])) children[b] = grow(branches[b], node, depth + 1);
    }
    const BinnedColumn& column = *best.column;
    const double edge = best.bin < column.edges.size() ? column.edges[best.bin] : HUGE_VAL;
    tree_.nodes_[node] = {column.feature, column.categorical, edge, children,
                          tree_.nodes_[node].patients};
    return node;
  }

  const BinnedColumn& target_;
  size_t states_;
  const PatientSample& sample_;
  StateTree& tree_;
  std::vector<const BinnedColumn*> predictors_;
  double by_chance_ = 0;
  std::vector<double> counts_;
  std::vector<double> chances_;
};

StateTree::StateTree(const BinnedColumn& target, size_t states,
                     const std::vector<const BinnedColumn*>& predictors,
                     const PatientSample& sample) {
  Grower(target, states, sample, *this).run(predictors);
}

size_t StateTree::next(size_t node, const double* row, const uint8_t* is_ignored) const {
  const Node& at = nodes_[node];
  if (is_ignored[at.feature] != 0) return 0;
  const double value = row[at.feature];
  if (is_missing(value)) return at.children[2];
  return at.children[(at.categorical ? value == at.edge : value <= at.edge) ? 0 : 1];
}

size_t StateTree::node_of(const double* row, const uint8_t* is_ignored) const {
  size_t node = 0;
  for (size_t child = next(0, row, is_ignored); child != 0; child = next(node, row, is_ignored))
    node = child;
  return node;
}

void StateTree::path(const double* row, const uint8_t* is_ignored, Positions& features) const {
  size_t node = 0;
  for (size_t child = next(node, row, is_ignored); child != 0;
       child = next(node, row, is_ignored)) {
    features.push_back(nodes_[node].feature);
    node = child;
  }
}

bool StateTree::suits(size_t features, size_t states) const {
  bool sound = (states == 1 || !nodes_.empty()) &&
               chances_.rows() == nodes_.size() * (fold_count + 1) &&
               (nodes_.empty() || chances_.columns() == states);
  for (size_t node = 0; node < nodes_.size(); ++node) {
    sound = sound && nodes_[node].feature < features;
    for (const uint32_t child : nodes_[node].children) {
      sound = sound && (child == 0 || (child > node && child < nodes_.size()));
    }
  }
  return sound;
}

}  // namespace odx
