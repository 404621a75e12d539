#include "base/columns.hpp"

#include <algorithm>
#include <array>

namespace odx {

void for_each_column(const Matrix& matrix, const char* stage, const Context& context,
                     const std::function<void(size_t, std::vector<double>&)>& use) {
  // Several columns a pass use more of each cache line; few keep the copies small.
  constexpr size_t most_together = 8;
  const size_t together = std::clamp<size_t>(matrix.columns() / 6, 1, most_together);
  const size_t passes = (matrix.columns() + together - 1) / together;
  const Context few = sparing_memory(context, passes);
  std::vector<std::array<std::vector<double>, most_together>> copies(few.threads);
  const auto pass = [&](size_t first, std::array<std::vector<double>, most_together>& observed) {
    const size_t width = std::min(together, matrix.columns() - first);
    std::array<double*, most_together> next{};
    for (size_t j = 0; j < width; ++j) {
      observed[j].resize(matrix.rows());
      next[j] = observed[j].data();
    }
    constexpr size_t block = 256;
    for (size_t begin = 0; begin < matrix.rows(); begin += block) {
      const size_t end = std::min(begin + block, matrix.rows());
      for (size_t j = 0; j < width; ++j) {
        double* to = next[j];
        for (size_t row = begin; row < end; ++row) {
          *to = matrix[row][first + j];
          to += is_missing(*to) ? 0 : 1;
        }
        next[j] = to;
      }
    }
    for (size_t j = 0; j < width; ++j) {
      observed[j].resize(next[j] - observed[j].data());
      use(first + j, observed[j]);
    }
  };
  parallel_each(few, stage, passes, 1 + 30'000 / (together * matrix.rows() + 1),
                [&](size_t i, size_t worker) { pass(i * together, copies[worker]); });
}

}  // namespace odx
