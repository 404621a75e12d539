// Finds training rows by their id or by their values, so that no row is its own neighbour.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/row_slots.hpp"
#include "schema/schema.hpp"

namespace odx {

// Numbers each id by the earliest row that has it.
class Patients {
 public:
  Patients() = default;
  explicit Patients(const std::optional<Column>& id);
  // -1 for a missing id; empty without an id column.
  const std::vector<int32_t>& by_row() const { return by_row_; }
  int32_t of_row(size_t row) const { return by_row_.empty() ? -1 : by_row_[row]; }
  // -1 if no row has this id.
  int32_t find(const std::string& key) const;
  const Strings& keys() const { return keys_; }

 private:
  // By patient, in the order of their first rows.
  Strings keys_;
  std::vector<int32_t> firsts_;
  RowSlots slots_;
  std::vector<int32_t> by_row_;
};

// The rows of each patient, who goes by the first of them. A row with no id is a patient of its
// own.
class RowsByPatient {
 public:
  RowsByPatient(const Patients& patients, size_t rows);
  uint32_t first(size_t row) const { return firsts_[row]; }
  PositionLists::List of(size_t first) const { return lists_[first]; }

 private:
  Positions firsts_;
  PositionLists lists_;
};

class RowFinder {
 public:
  RowFinder(const Schema& schema, const Rows& training);
  // The earliest training row that equals this one in group and in every feature, or -1.
  int32_t find(const Rows& training, const Rows& rows, size_t row) const;

 private:
  RowSlots slots_;
  Positions features_;  // not the watched ones, which a new table may lack
};

uint64_t hash_features(const double* row, const Positions& features);
// Two missing cells agree.
bool agree_in(const double* a, const double* b, const Positions& features);

}  // namespace odx
