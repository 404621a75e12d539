#include "detectors/cells/state_tree.hpp"

#include <algorithm>
#include <numeric>

#include "base/quantiles.hpp"

namespace odx {
namespace {

// These two bound the cost.
constexpr size_t most_predictors = 12;
constexpr size_t deepest = 8;

// Most counts are whole and small, and the logarithm is most of a split's cost.
const std::array<double, 8192> whole_terms = [] {
  std::array<double, 8192> terms{};
  for (size_t count = 1; count < terms.size(); ++count)
    terms[count] = static_cast<double>(count) * std::log(count);
  return terms;
}();

double times_log(double count) {
  const auto whole = static_cast<int>(count);
  if (whole == count && static_cast<size_t>(whole) < whole_terms.size()) return whole_terms[whole];
  return count > 1e-9 ? count * std::log(count) : 0;
}

// Of the states of some patients, under their own shares.
struct Fit {
  double patients = 0;
  double terms = 0;

  void add(double count) {
    patients += count;
    terms += times_log(count);
  }
  double log_likelihood() const { return terms - times_log(patients); }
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

BinnedColumn::BinnedColumn(const double* cells, uint32_t of, const ColumnModel& column,
                           const std::vector<double>& sorted, const PatientSample& sample)
    : feature(of),
      categorical(column.categorical),
      edges(column.values),
      bins(sample.rows.size()),
      states(sample.rows.size()) {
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
  for (size_t i = 0; i < sample.rows.size(); ++i) {
    const double value = cells[i];
    states[i] = column.state_of(value);
    const size_t bin = categorical ? states[i] : count_below(edges, value);
    bins[i] = static_cast<uint8_t>(is_missing(value) ? most_states : bin);
    patients[bins[i]] += sample.weights[i];
  }
}

class StateTree::Grower {
 public:
  Grower(const BinnedColumn& target, size_t states, const PatientSample& sample, StateTree& tree)
      : target_(target), states_(states), sample_(sample), tree_(tree) {}

  void run(const std::vector<const BinnedColumn*>& predictors) {
    const std::vector<uint8_t>& states = target_.states;
    std::array<size_t, no_state + 1> tally{};
    for (const uint8_t state : states) ++tally[state];
    const size_t commonest =
        std::max_element(tally.begin(), tally.begin() + states_) - tally.begin();
    const Positions others =
        positions_where(states.size(), [&](uint32_t i) { return states[i] != commonest; });
    Matrix counts(predictors.size(), (most_states + 1) * states_, 0);
    std::vector<std::pair<double, uint32_t>> gains;
    for (uint32_t p = 0; p < predictors.size(); ++p) {
      if (predictors[p] == &target_) continue;
      count_all(*predictors[p], commonest, others, counts[p]);
      gains.emplace_back(-best_split(*predictors[p], counts[p]).gain, p);
    }
    std::sort(gains.begin(), gains.end());
    // The best of so many splits gains this much by chance.
    by_chance_ = std::log(static_cast<double>(1 + gains.size() * most_states));
    gains.resize(std::min(gains.size(), most_predictors));
    const Positions kept = mapped(gains, [](auto& gain) { return gain.second; });
    predictors_ = take(predictors, kept);
    grow(positions_where(states.size(), [&](uint32_t i) { return states[i] != no_state; }),
         counts.take(kept), 0, 0);
    tree_.chances_ = Matrix(chances_.size() / states_, states_);
    std::copy(chances_.begin(), chances_.end(), tree_.chances_.data());
  }

 private:
  // `counts` are of patients, by a predictor's bin and then the target's state. The commonest
  // state's are what the other rows leave of the bin's.
  void count_all(const BinnedColumn& column, size_t commonest, const Positions& others,
                 double* counts) const {
    std::array<double, most_states + 1> left = column.patients;
    for (const uint32_t i : others) {
      const uint8_t state = target_.states[i];
      if (state == no_state) {
        left[column.bins[i]] -= sample_.weights[i];
      } else {
        counts[column.bins[i] * states_ + state] += sample_.weights[i];
      }
    }
    for (size_t bin = 0; bin <= most_states; ++bin) {
      double* own = counts + bin * states_;
      if (left[bin] > 0) own[commonest] = left[bin] - std::accumulate(own, own + states_, 0.0);
    }
  }

  // One row a predictor.
  Matrix count(const Positions& rows) const {
    Matrix counts(predictors_.size(), (most_states + 1) * states_, 0);
    for (const uint32_t i : rows) {
      const double weight = sample_.weights[i];
      const size_t state = target_.states[i];
      for (size_t p = 0; p < predictors_.size(); ++p)
        counts[p][predictors_[p]->bins[i] * states_ + state] += weight;
    }
    return counts;
  }

  Split best_split(const BinnedColumn& column, const double* counts) const {
    std::array<double, most_states> sum;
    std::array<double, most_states> below;
    Fit present;
    Fit missing;
    Fit all;
    for (size_t s = 0; s < states_; ++s) {
      sum[s] = below[s] = 0;
      for (size_t bin = 0; bin <= column.edges.size(); ++bin) sum[s] += counts[bin * states_ + s];
      present.add(sum[s]);
      missing.add(counts[most_states * states_ + s]);
      all.add(sum[s] + counts[most_states * states_ + s]);
    }
    const double base = missing.log_likelihood() - all.log_likelihood();

    // Rounded, so that the last bits of equal gains decide nothing.
    const auto gain = [base](double log_likelihood) {
      return std::round((base + log_likelihood) * 1e6) / 1e6;
    };
    Split best{&column, most_states - 1, column.categorical ? 0 : gain(present.log_likelihood())};
    for (size_t bin = 0; bin < column.edges.size(); ++bin) {
      const double* own = counts + bin * states_;
      if (std::accumulate(own, own + states_, 0.0) < 1e-9) continue;
      Fit left;
      Fit right;
      for (size_t s = 0; s < states_; ++s) {
        below[s] = own[s] + (column.categorical ? 0 : below[s]);
        left.add(below[s]);
        right.add(sum[s] - below[s]);
      }
      if (!is_enough(left.patients) || !(is_enough(right.patients) || column.categorical)) continue;
      const double log_likelihood = left.log_likelihood() + right.log_likelihood();
      if (base + log_likelihood > best.gain && gain(log_likelihood) > best.gain)
        best = {&column, bin, gain(log_likelihood)};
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

  uint32_t grow(const Positions& rows, Matrix counts, size_t parent, size_t depth) {
    const auto node = static_cast<uint32_t>(tree_.nodes_.size());
    const size_t occurring = add_chances(rows, parent, depth);
    if (occurring < 2 || depth == deepest) return node;
    // Akaike's criterion, beyond what chance gives.
    Split best{nullptr, 0, by_chance_ + static_cast<double>(occurring - 1)};
    for (size_t p = 0; p < predictors_.size(); ++p) {
      const Split split = best_split(*predictors_[p], counts[p]);
      if (split.gain > best.gain) best = split;
    }
    if (best.column == nullptr) return node;
    std::array<Positions, 3> branches;
    std::array<double, 3> patients{};
    for (const uint32_t i : rows) {
      branches[best.branch(i)].push_back(i);
      patients[best.branch(i)] += sample_.weights[i];
    }
    // The largest branch's counts are what the others leave.
    const size_t largest = std::max_element(patients.begin(), patients.end()) - patients.begin();
    std::array<Matrix, 3> parts;
    for (size_t b = 0; b < parts.size(); ++b) {
      if (b == largest || branches[b].empty()) continue;
      parts[b] = count(branches[b]);
      add_multiple(counts.data(), -1, parts[b].data(), counts.rows() * counts.columns());
    }
    parts[largest] = std::move(counts);
    std::array<uint32_t, 3> children{};
    for (size_t b = 0; b < children.size(); ++b) {
      if (is_enough(patients[b]))
        children[b] = grow(branches[b], std::move(parts[b]), node, depth + 1);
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
  std::vector<double> chances_;
};

StateTree::StateTree(const BinnedColumn& target, size_t states,
                     const std::vector<const BinnedColumn*>& predictors,
                     const PatientSample& sample) {
  Grower(target, states, sample, *this).run(predictors);
}

// Without a branch, since which way a row goes cannot be foreseen.
inline uint32_t StateTree::next(size_t node, const double* row, const uint8_t* is_ignored) const {
  const Node& at = nodes_[node];
  const double value = row[at.feature];
  const auto is_other =
      static_cast<size_t>(value > at.edge) |
      (static_cast<size_t>(at.categorical) & static_cast<size_t>(value < at.edge));
  const uint32_t child = at.children[is_other + 2 * static_cast<size_t>(is_missing(value))];
  return child * static_cast<uint32_t>(is_ignored[at.feature] == 0);
}

// Level by level, so that the processor can take many steps at once.
void StateTree::find_nodes(const std::vector<StateTree>& trees, Positions& walking,
                           const double* row, const uint8_t* is_ignored, uint32_t* nodes) {
  for (const uint32_t j : walking) nodes[j] = 0;
  while (!walking.empty()) {
    size_t kept = 0;
    for (const uint32_t j : walking) {
      const uint32_t child = trees[j].next(nodes[j], row, is_ignored);
      nodes[j] = std::max(nodes[j], child);
      walking[kept] = j;
      kept += child != 0 ? 1 : 0;
    }
    walking.resize(kept);
  }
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
