#include "detectors/cells/mixture.hpp"

namespace odx {

void Mixture::derive() {
  std::vector<Lanes> inverse = covariance;
  precision.resize(width() * width());
  with_wide_vectors([&] {
    squared_scale = squared_share * invert(inverse.data(), width(), precision.data());
    for (size_t a = 0; a < width(); ++a) {
      for (size_t b = 0; b < width(); ++b)
        precision[a * width() + b] = inverse[triangle_place(a, b)];
    }
  });
}

}  // namespace odx
