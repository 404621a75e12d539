// Kinds of row that have few cells by design, as infants have in a survey of all ages.
#pragma once

#include <vector>

#include "dataset/reference_rows.hpp"

namespace odx {

// A kind is told by a cell that a row has, never by those that it lacks: else every row that lost
// its values would be of a kind that has none.
class Kinds {
 public:
  Kinds() = default;
  // `thin` tells which of the rows have too few cells by the rule of the whole table.
  Kinds(const ReferenceRows& reference, const std::vector<bool>& thin, const Context& context);

  // Whether the row has enough cells for one of the kinds that it is of.
  bool is_complete(const double* row, const Scaling& scaling) const;
  bool suits(size_t width) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.kinds_);
  }

 private:
  // The rows whose value of `feature` is above `low`, and at most `high`.
  struct Kind {
    uint32_t feature = 0;
    double low = 0;
    double high = 0;
    Sufficiency sufficiency;

    template <class Self, class Archive>
    static void fields(Self& self, Archive& archive) {
      archive(self.feature, self.low, self.high, self.sufficiency);
    }
  };

  std::vector<Kind> kinds_;
};

}  // namespace odx
