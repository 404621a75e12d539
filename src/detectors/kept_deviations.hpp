// What a fit keeps of its training rows' neighbours, so that their deviations can wait until the
// cutoffs are asked for, and then need no second search.
#pragma once

#include <vector>

#include "search/index.hpp"

namespace odx {

// Of the rows that one worker met. Each is kept in the smaller of two forms.
class alignas(64) KeptDeviations {
 public:
  // `rows` is about how many will come.
  KeptDeviations(size_t width, size_t k, size_t rows);

  // Keeps the neighbours, unless they have unequal shares or take more room than the deviations.
  bool keep_neighbours(size_t row, const Neighbourhood& found);
  // `deviation` is null for a row that has no neighbour.
  void keep_deviations(size_t row, const double* deviation);

  // Writes the kept rows' deviations. `index` holds the training rows.
  void write(const Index& index, const Context& context, Matrix& deviations) const;

 private:
  size_t width_;
  size_t k_;
  bool lists_are_smaller_;
  Array<uint32_t> lists_;  // a row, and then its k neighbours
  Array<uint32_t> worked_rows_;
  Array<double> worked_;
};

}  // namespace odx
