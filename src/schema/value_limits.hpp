// The option `limits`: the values that a column can have.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "base/options.hpp"

namespace odx {

// Both ends are possible values.
struct Limits {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  bool are_dates = false;

  // The entry `column` of the option.
  static Limits read(Options& entries, const std::string& column);

  bool are_given() const { return std::isfinite(low) || std::isfinite(high); }
  // A last date with no time of day lasts all that day.
  bool exclude(double value) const {
    return value < low ||
           (are_dates && high == std::floor(high) ? value >= high + 1 : value > high);
  }
  // "outside its limits of 6.3 to 8", "below its limit of 0"
  std::string breach_text() const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.low, self.high, self.are_dates);
    archive.require(self.low <= self.high);
  }
};

// A cell that is outside its limits.
struct Breach {
  uint32_t row = 0;
  uint32_t feature = 0;
  double value = 0;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.row, self.feature, self.value);
  }
};

}  // namespace odx
