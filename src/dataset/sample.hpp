// A sample of rows that needs no seed.
#pragma once

#include "base/context.hpp"
#include "base/matrix.hpp"
#include "base/row_slots.hpp"
#include "dataset/reference_rows.hpp"
#include "format/archive.hpp"

namespace odx {

// For each row, a hash of its ranks within the columns. Reordering the rows or columns, or changing
// a column's units, changes none of them.
std::vector<uint64_t> rank_hashes(const Matrix& values, const Context& context);

// Up to `most` of the rows that have these hashes, in an order that looks random. Rows with one
// hash draw their lots in turn, or a common row would be all in or all out.
Positions draw_lots(const std::vector<uint64_t>& hashes, size_t most);

constexpr size_t fold_count = 5;

// Rows drawn patient by patient, and parted into folds that keep each patient whole. Any leading
// part is a fair sample, of as many patients as can be.
struct PatientSample {
  Positions rows;
  // For each of those rows:
  Positions patient;
  std::vector<uint8_t> folds;
  std::vector<double> weights;  // a patient's add up to 1
  double patients = 0;
  // For each row that could have been drawn: its patient's fold, or fold_count for none.
  std::vector<uint8_t> fold_of_row;

  static PatientSample draw(const ReferenceRows& reference, size_t most, const Context& context);
  // Among the first `count` rows.
  double rows_a_patient(size_t count) const {
    return std::max(1.0, static_cast<double>(count) / patients);
  }
};

// Tells whether a row equals one of a sample. Going by values, and not by position, treats all
// equal rows alike, whichever of them was sampled. Keeps a reference to the values.
class SampleFinder {
 public:
  SampleFinder(const ReferenceRows& reference, Positions rows);
  SampleFinder(Reader& reader, const ReferenceRows& reference);
  void save(Writer& writer) const { writer(rows_); }

  const Positions& rows() const { return rows_; }
  // The position within the sample, or -1.
  int32_t find(const double* row) const;

 private:
  const Matrix& values_;
  Positions features_;  // those that every table has
  Positions rows_;
  std::vector<uint64_t> hashes_;
  RowSlots slots_;
};

}  // namespace odx
