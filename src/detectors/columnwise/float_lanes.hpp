// Vectors of floats, as wide as the processor's own. Work that never adds across lanes has the same
// bits at every width.
#pragma once

#include <array>
#include <vector>

#include "detectors/cells/lanes.hpp"

namespace odx {

// Rows of floats, all 0 at first, each aligned and padded to whole vectors of any width.
class FloatRows {
 public:
  FloatRows(size_t rows, size_t columns)
      : stride_((columns + widest - 1) / widest * widest), blocks_(rows * stride_ / widest) {}

  size_t stride() const { return stride_; }
  size_t size() const { return blocks_.size() * widest; }
  float* operator[](size_t row) { return reinterpret_cast<float*>(blocks_.data()) + row * stride_; }
  const float* operator[](size_t row) const {
    return reinterpret_cast<const float*>(blocks_.data()) + row * stride_;
  }

 private:
  static constexpr size_t widest = 16;
  struct alignas(64) Block {
    std::array<float, widest> cells;
  };

  size_t stride_;
  std::vector<Block> blocks_;
};

template <size_t lanes>
struct FloatLanes {
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias in a template.
  typedef float Vector __attribute__((vector_size(4 * lanes), may_alias));
  typedef int32_t Bits __attribute__((vector_size(4 * lanes), may_alias));
  // NOLINTEND(modernize-use-using)
};

// Calls `work` with the Kernels for the widest vectors that this CPU has, compiled for them.
template <template <size_t> class Kernels, class Work>
void with_float_lanes(const Work& work) {
#ifdef __x86_64__
  static const search::Kernels* const chosen = &search::choose_kernels();
  if (chosen == &search::avx512_kernels()) return with_avx512([&] { work(Kernels<16>()); });
  if (chosen == &search::avx2_kernels()) return with_avx2([&] { work(Kernels<8>()); });
#endif
  work(Kernels<4>());
}

}  // namespace odx
