// Fits one network to reconstruct some rows, a batch at a time.
#pragma once

#include "detectors/columnwise/draws.hpp"
#include "detectors/columnwise/encoding.hpp"
#include "detectors/columnwise/network.hpp"

namespace odx {

class Training {
 public:
  static constexpr size_t batch_rows = 32;

  // Keeps references to the first two. There is at least one row.
  Training(const ReferenceRows& reference, const Encoding& encoding, Positions rows,
           const std::vector<size_t>& widths);

  void step(double rate);
  const Positions& rows() const { return rows_; }
  Network finish() { return std::move(network_); }

 private:
  const Matrix& values_;
  const Encoding& encoding_;
  Positions rows_;
  Positions order_;  // shuffled as it is gone through
  size_t next_ = 0;
  Draws draws_{1};
  FloatRows inputs_;
  std::vector<uint8_t> has_gaps_;
  std::vector<float> weights_;  // of each input in the loss
  Network network_;
  Network gradient_;
  Adamax adamax_;
  NetworkPass pass_;
};

}  // namespace odx
