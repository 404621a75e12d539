// A sample of rows that needs no seed.
#pragma once

#include "base/context.hpp"
#include "base/matrix.hpp"
#include "base/row_slots.hpp"
#include "dataset/reference_rows.hpp"
#include "format/archive.hpp"

namespace odx {

// Up to `most` rows, picked and ordered by a hash of their ranks within the columns. Reordering the
// rows or columns, or changing a column's units, gives the same rows in the same order, bar the
// choice among equal rows. Any leading part of the result is a fair sample too.
Positions canonical_sample(const Matrix& values, size_t most, const Context& context);

// Up to `most` of the rows that have these hashes, in an order that looks random. Rows with one
// hash draw their lots in turn, or a common row would be all in or all out.
Positions draw_lots(const std::vector<uint64_t>& hashes, size_t most);

// The rows of `sample` that have enough cells to be judged, and so to calibrate on.
Positions sufficient_rows(const ReferenceRows& reference, const Positions& sample);

// Tells whether a row equals one of a sample. Going by values, and not by position, treats all
// equal rows alike, whichever of them was sampled. Keeps a reference to `values`.
class SampleFinder {
 public:
  SampleFinder(const Matrix& values, Positions rows);
  SampleFinder(Reader& reader, const Matrix& values);
  void save(Writer& writer) const { writer(rows_); }

  const Positions& rows() const { return rows_; }
  // The position within the sample, or -1.
  int32_t find(const double* row) const;

 private:
  const Matrix& values_;
  Positions rows_;
  std::vector<uint64_t> hashes_;
  RowSlots slots_;
};

}  // namespace odx
