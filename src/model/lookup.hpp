// Finds training rows by their id or by their values, so that no row is its own neighbour.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/schema.hpp"

namespace odx {

// An open-addressed table of row positions.
class RowSlots {
 public:
  explicit RowSlots(size_t rows = 0) {
    size_t size = 2;
    while (size < 2 * rows) size *= 2;
    slots_.assign(size, -1);
  }
  // The earliest row added that `matches`, or -1.
  template <class Matches>
  int32_t find(uint64_t hash, const Matches& matches) const {
    return slots_[slot(hash, matches)];
  }
  // The same, but adds `row` if there is none.
  template <class Matches>
  int32_t find_or_add(uint64_t hash, size_t row, const Matches& matches) {
    int32_t& found = slots_[slot(hash, matches)];
    if (found < 0) found = static_cast<int32_t>(row);
    return found;
  }

 private:
  template <class Matches>
  size_t slot(uint64_t hash, const Matches& matches) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at] >= 0 && !matches(slots_[at])) at = (at + 1) & mask;
    return at;
  }
  std::vector<int32_t> slots_;
};

// Numbers each id by the earliest row that has it.
class Owners {
 public:
  Owners() = default;
  explicit Owners(const std::optional<Column>& id);
  // -1 for a missing id; empty without an id column.
  const std::vector<int32_t>& by_row() const { return by_row_; }
  int32_t of_row(size_t row) const { return by_row_.empty() ? -1 : by_row_[row]; }
  // -1 if no row has this id.
  int32_t find(const std::string& key) const;

 private:
  Strings keys_;
  RowSlots slots_;
  std::vector<int32_t> by_row_;
};

class RowFinder {
 public:
  explicit RowFinder(const Rows& training);
  // The earliest training row that equals this one in group and in every feature, or -1.
  int32_t find(const Rows& training, const Rows& rows, size_t row) const;

 private:
  RowSlots slots_;
};

}  // namespace odx
