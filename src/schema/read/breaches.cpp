#include "schema/read/breaches.hpp"

namespace odx {

std::vector<Breach> take_out_breaches(const Schema& schema, Matrix& values) {
  const Positions limited = positions_where(
      schema.features.size(), [&](uint32_t j) { return schema.features[j].limits.are_given(); });
  std::vector<Breach> breaches;
  for (uint32_t row = 0; row < values.rows() && !limited.empty(); ++row) {
    for (const uint32_t j : limited) {
      if (!schema.features[j].limits.exclude(values[row][j])) continue;
      breaches.push_back({row, j, values[row][j]});
      values[row][j] = missing_real;
    }
  }
  return breaches;
}

}  // namespace odx
