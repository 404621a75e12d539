// How the cell model sees one column. A cell is in one of a few states: a category, a value on
// which a numeric column piles up, or "measured", which covers the column's other numbers.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "dataset/scaling.hpp"
#include "detectors/cells/number_scale.hpp"
#include "detectors/cells/prediction.hpp"

namespace odx {

// Fewer patients than this establish no pile, branch or effect.
constexpr double fewest_patients = 5;
// Errors are taken never to fill more of a column than this, nor more cells of a row.
constexpr double most_wrong = 1.0 / 7;
constexpr size_t most_ignored = 4;
constexpr size_t most_states = 32;
constexpr uint8_t no_state = UINT8_MAX;

// A distinct value, and how many patients have it: each of a patient's rows counts as a part.
struct PatientCount {
  double value;
  double patients;
};

// Whether a cell is in one state. For a missing cell it is the state's share, since a gap is apt to
// have many causes, with no one effect.
struct Indicator {
  uint32_t feature;
  uint8_t state;
  double share;  // of the rows that have the cell

  double of(uint8_t own) const { return own == no_state ? share : own == state ? 1 : 0; }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.state, self.share);
  }
};

struct ColumnModel {
  bool categorical = false;
  // The values that have a state of their own. The next state holds all the rest.
  std::vector<double> values;
  std::vector<double> shares;  // of each state
  // By state: a pile that lies apart and is few enough to be errors.
  std::vector<uint8_t> is_doubtful;
  std::vector<double> rare_shares;  // by code: a category's share of the last state
  bool is_measured = false;         // whether the last state has enough numbers to learn from
  NumberScale scale;
  double low = 0;  // the ends of the usual ones
  double high = 0;
  double patients = 0;
  // The category that moves the column most, if that is by several spreads. Its rows are measured
  // on another level, and have tails of their own.
  std::optional<Indicator> subgroup;
  std::array<Tail, 4> tails;  // below a prediction and above it, then the same in the subgroup

  // `measured` gets the numbers of the last state, in ascending order.
  static ColumnModel fit(const std::vector<PatientCount>& counts, const std::vector<double>& sorted,
                         const FeatureScale& overall, std::vector<double>& measured);

  bool has_doubtful_pile() const { return contains(is_doubtful, 1); }
  size_t states() const { return values.size() + 1; }
  uint8_t state_of(double value) const {
    if (is_missing(value)) return no_state;
    uint8_t state = 0;
    while (state < values.size() && values[state] != value) ++state;
    return state;
  }
  // The chance that an error gives a state: it is mostly another patient's, and sometimes any at
  // all.
  double misfiled(size_t state) const {
    return values.empty() ? 1 : 0.9 * shares[state] + 0.1 / static_cast<double>(states());
  }
  double share_of(double value) const {
    const size_t state = state_of(value);
    return shares[state] * (categorical && state == values.size() ? share_among_rare(value) : 1);
  }
  // The chance of `value` among the categories of the last state.
  double share_among_rare(double value) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.categorical, self.values, self.shares, self.is_doubtful, self.rare_shares,
            self.is_measured, self.scale, self.low, self.high, self.patients, self.subgroup);
    for (auto& tail : self.tails) archive(tail);
    archive.require(self.states() <= most_states && self.shares.size() == self.states() &&
                    self.is_doubtful.size() == self.states() &&
                    !(self.categorical && self.is_measured));
  }
};

}  // namespace odx
