// What the training rows say of each column taken alone: where its numbers end, and how common each
// of its categories is. It takes one pass to find, and so is not stored.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "base/lazy.hpp"
#include "dataset/reference_rows.hpp"

namespace odx {

// A patient is given as ReferenceRows::unit gives it.
constexpr int64_t no_patient = INT64_MIN;

class Margins {
 public:
  struct Category {
    double code = 0;
    double rows = 0;
    int64_t only_patient = no_patient;  // if one has all of those rows
  };

  // Keeps a reference to the rows.
  Margins(const ReferenceRows& reference, const Context& context);

  int64_t patient_of(const Exclusion& exclusion) const;
  // A patient who has the highest or the lowest value.
  int64_t patient_at_end(size_t feature, bool is_high) const {
    return (is_high ? columns_[feature].high : columns_[feature].low).patients[0];
  }

  // How many times as far from the median a number is as the furthest on its side among the
  // patients other than `own`; 1 if it is within their range. A few wild values do not widen that.
  double times_as_far(size_t feature, double value, int64_t own) const {
    const Column& column = columns_[feature];
    if (value > column.high.innermost)
      return times_past(feature, value, sound_end(feature, own, 1), 1);
    if (-value > column.low.innermost)
      return times_past(feature, value, sound_end(feature, own, -1), -1);
    return 1;
  }
  // The nearest number that is within the training rows' range, of which there must be one.
  double within_range(size_t feature, double value) const {
    return std::clamp(value, -columns_[feature].low.values[0], columns_[feature].high.values[0]);
  }

  // In the order of their codes.
  const std::vector<Category>& categories(size_t feature) const {
    return columns_[feature].categories;
  }
  // The position of a code among those; their number if no training row has it.
  size_t find_category(size_t feature, double code) const;
  // The log of how many times as common the commonest category is as one of so many rows. An unseen
  // one counts as half a row.
  double rarity(size_t feature, double rows) const;
  // 0 if a patient other than `own` has the category. Otherwise 1 over the number of categories
  // that have only one patient, since the more of those there are, the less a new one says.
  double strangeness(size_t feature, double code, int64_t own) const;

  // For each feature: the median or the commonest category; and how many other patients have it.
  const std::vector<double>& typical() const { return typical_; }
  const std::vector<double>& support() const;

 private:
  // The largest value of each of the few patients who have the largest, in descending order.
  struct End {
    static constexpr size_t most = 6;
    std::array<double, most> values{-HUGE_VAL};
    std::array<int64_t, most> patients{no_patient};
    size_t count = 0;
    double innermost = -HUGE_VAL;  // once there are as many as are wanted

    void add(double value, int64_t of, size_t wanted);
  };
  struct Column {
    End high;
    End low;  // of the values' negatives
    std::vector<double> codes;
    std::vector<Category> categories;
    double commonest_rows = 1;
    double lone_categories = 0;
  };

  void find_ends(const Context& context);
  void count_categories(size_t feature);
  size_t wanted_ends() const;
  double sound_end(size_t feature, int64_t own, double side) const;
  double times_past(size_t feature, double value, double end, double side) const;

  const ReferenceRows& reference_;
  std::vector<Column> columns_;
  std::vector<double> typical_;
  Lazy<std::vector<double>> support_;
};

// A value's distance from the median, in single precision, which the rounding in a change of units
// does not reach. A gap stays one.
inline float in_spreads(double value, const FeatureScale& scale) {
  constexpr double largest = 1e30;
  return static_cast<float>(
      std::min(std::max((value - scale.median) / scale.spread, -largest), largest));
}

// The features that have weight, in an order that depends only on their values in the `sample`, so
// that neither the order of a table's columns nor their units decide what chance does with them.
Positions order_by_values(const ReferenceRows& reference, const Positions& sample);
// Whether stored `features` are those, in any order.
bool are_weighted_features(Positions features, const Scaling& scaling);

}  // namespace odx
