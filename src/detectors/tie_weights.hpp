// Shares the k nearest places among neighbours, so that ties never depend on row order.
#pragma once

#include <optional>
#include <vector>

#include "search/index.hpp"

namespace odx {

enum class Aggregate : uint8_t { mean, largest, median };

// Whether there are k neighbours of one row each, as in a table with no ties.
inline bool has_one_row_a_place(const Neighbourhood& found, size_t k) {
  if (found.size != k) return false;
  uint32_t counts = 1;
  for (const Neighbour& neighbour : found) counts |= neighbour.count;
  return counts == 1;
}

// Writes each neighbour's weight in the aggregate of the k nearest distances, for all the rows that
// it stands for. The weights add up to 1. With fewer than k rows found, k shrinks to them.
void tie_weights(const Neighbourhood& found, size_t k, Aggregate aggregate,
                 std::vector<double>& weights);

// The k nearest rows, the earliest first among ties, each with a count of 1.
std::vector<Neighbour> list_rows(const Index& index, const Neighbourhood& found,
                                 const Exclusion& exclusion, size_t k);

// The user's k, refused if `rows` rows cannot supply it, or else the default shrunk to fit.
size_t settle_k(std::optional<size_t> given, size_t preferred, size_t rows);

}  // namespace odx
