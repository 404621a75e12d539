// Rotates rows onto their principal axes, so that boxes fit them closely and the first few axes
// rule out most points.
#pragma once

#include <vector>

#include "search/kernels.hpp"

namespace odx::search {

// Many axes are rotated in blocks, and then the leading axes of all the blocks together. That finds
// much the same first axes as one large eigenproblem, at a cost that is linear in their number.
class PcaRotation {
 public:
  PcaRotation() = default;
  // `sample` has no gap and no wild row. Nothing is rotated if its axes are hardly correlated.
  PcaRotation(const Kernels& kernels, const Matrix& sample);

  size_t size() const { return size_; }  // of the sample's axes, or 0
  // The most by which a rotated row is off, as a share of its length.
  double error() const { return error_; }
  // Rotates the first size() cells of each row.
  void apply(float* rows, size_t count, size_t stride) const;

 private:
  struct Block {
    size_t first;
    size_t size;
    std::vector<float> matrix;
  };

  // Returns the block's error, and writes the variances along its new axes.
  double add_block(size_t first, const Matrix& scatter, std::vector<Block>& blocks,
                   double* variances);

  const Kernels* kernels_ = nullptr;
  size_t size_ = 0;
  double error_ = 0;
  std::vector<Block> blocks_;
  Positions order_;          // of the blocks' axes, by falling variance
  std::vector<Block> last_;  // none or one
};

}  // namespace odx::search
