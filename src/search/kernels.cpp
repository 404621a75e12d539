#include "search/kernels.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "base/error.hpp"

namespace odx::search {

PointSet::PointSet(const Space& of, const Matrix& stored, const Kernels& kernels)
    : space(&of), rows(&stored) {
  for (const Axis& axis : of.axes) {
    bars.push_back(axis.categorical ? 0 : std::numeric_limits<double>::infinity());
    fills.push_back(axis.fill);
    irregular.push_back(axis.categorical ? missing_real : 0);
    gaps.push_back(axis.categorical ? axis.mismatch : axis.gap);
  }
  for (auto* padded : {&bars, &fills, &gaps, &irregular})
    padded->resize(of.axes.size() + exact_lanes);
  constexpr size_t block = 64;
  for (size_t first = 0; first < stored.rows(); first += block) {
    const size_t count = std::min(block, stored.rows() - first);
    if (!kernels.has_gap(stored[first], count * stored.columns())) continue;
    for (size_t j = 0; j < stored.columns(); ++j) {
      for (size_t row = first; row < first + count && is_regular(j); ++row)
        irregular[j] = stored[row][j] * 0;
    }
  }
  is_all_regular = !any_of(irregular, is_missing);
}

const Kernels& choose_kernels() {
  const char* setting = std::getenv("ODX_ISA");  // NOLINT(concurrency-mt-unsafe): only read
  const std::string_view cap = setting == nullptr || *setting == '\0' ? "avx512" : setting;
  if (cap != "avx512" && cap != "avx2" && cap != "baseline") {
    fail(Fault::option, "the environment variable ODX_ISA is ", in_quotes(cap),
         "; unset it, or set it to avx512, avx2 or baseline");
  }
#ifdef __x86_64__
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi2");
  const bool has_avx512 =
      has_avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
  if (has_avx512 && cap == "avx512") return avx512_kernels();
  if (has_avx2 && cap != "baseline") return avx2_kernels();
#endif
  return baseline_kernels();
}

}  // namespace odx::search
