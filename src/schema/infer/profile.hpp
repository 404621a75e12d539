// What a training column holds, as far as its role depends on it. Nothing here depends on the order
// of the rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/read/cells.hpp"

namespace odx {

struct LabelCount {
  std::string_view label;
  size_t count = 0;
};

// The categories of a column, each in its commonest spelling.
struct LabelTally {
  std::vector<LabelCount> categories;  // in no order
  std::vector<int32_t> by_code;        // into `categories`, or missing_code
  size_t observed = 0;
  bool folds_short_words = false;
};
LabelTally tally_labels(const Labelled& labelled, const CellRules& rules);

// Puts the categories in their order, and counts the rows of each.
Cells freeze_categories(Labelled labelled, const LabelTally& tally, Categories& categories,
                        std::vector<size_t>& counts);

enum class TextKind : uint8_t { numbers, dates, times, codes, mixture, words };

// A text column, with each label parsed once.
class TextProfile {
 public:
  TextProfile(const Labelled& labelled, const CellRules& rules);
  TextKind kind() const { return kind_; }
  // Settles the marks, the unit and the order of dates in `rules`, then reads each label by them.
  std::vector<Cell> read(CellRules& rules, std::optional<char> decimal) const;

 private:
  bool is_plain(size_t code) const;
  void find_unit();
  TextKind find_kind() const;
  bool holds_dates() const;
  TextKind kind_of_words() const;
  bool has_padded_codes() const;
  void settle_marks(CellRules& rules) const;
  void settle_dates(CellRules& rules) const;

  const Labelled& labelled_;
  std::vector<uint32_t> present_;    // the codes that are used and not missing
  std::vector<NumberText> numbers_;  // by code
  size_t observed_ = 0;
  std::string unit_;
  TextKind kind_ = TextKind::words;
};

}  // namespace odx
