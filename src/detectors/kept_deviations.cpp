#include "detectors/kept_deviations.hpp"

#include <algorithm>

#include "detectors/tie_weights.hpp"

namespace odx {

KeptDeviations::KeptDeviations(size_t width, size_t k, size_t rows)
    : width_(width), k_(k), lists_are_smaller_(k * sizeof(uint32_t) < width * sizeof(double)) {
  // Room that is never written takes no memory.
  if (lists_are_smaller_) lists_.reserve(rows * (k + 1));
  worked_rows_.reserve(rows);
  worked_.reserve(rows * width);
}

bool KeptDeviations::keep_neighbours(size_t row, const Neighbourhood& found) {
  if (!lists_are_smaller_ || !has_one_row_a_place(found, k_)) return false;
  lists_.resize(lists_.size() + k_ + 1);
  uint32_t* next = &lists_[lists_.size() - k_ - 1];
  *next = static_cast<uint32_t>(row);
  for (const Neighbour& neighbour : found) *++next = neighbour.row;
  return true;
}

void KeptDeviations::keep_deviations(size_t row, const double* deviation) {
  worked_rows_.push_back(static_cast<uint32_t>(row));
  worked_.resize(worked_.size() + width_);
  double* kept = &worked_[worked_.size() - width_];
  for (size_t j = 0; j < width_; ++j) kept[j] = deviation == nullptr ? missing_real : deviation[j];
}

void KeptDeviations::write(const Index& index, const Context& context, Matrix& deviations) const {
  for (size_t i = 0; i < worked_rows_.size(); ++i)
    std::copy_n(&worked_[i * width_], width_, deviations[worked_rows_[i]]);
  const size_t grain = 1 + (size_t{1} << 20U) / (k_ * width_);
  const auto write_lists = [&](size_t begin, size_t end, size_t /*worker*/) {
    const std::vector<double> shares(k_, 1 / static_cast<double>(k_));
    // The distances bear only on the contributions.
    std::vector<Neighbour> neighbours(k_, {1, 0, 1});
    std::vector<double> contributions(width_);
    for (size_t i = begin; i < end; ++i) {
      const uint32_t* list = &lists_[i * (k_ + 1)];
      for (size_t place = 0; place < k_; ++place) neighbours[place].row = list[place + 1];
      index.attribute({index.points()[list[0]], neighbours.data(), k_}, shares.data(),
                      shares.data(), deviations[list[0]], contributions.data());
    }
  };
  parallel_for(context, "cutoffs", lists_.size() / (k_ + 1), grain, write_lists);
}

}  // namespace odx
